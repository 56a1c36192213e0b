"""The work behind the commands, where it joins several packages."""
