"""What people read: progress messages, tables and pages."""
