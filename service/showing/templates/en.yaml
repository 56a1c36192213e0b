# The first line of an answer that must not be relied on. `history.py` knows an answer by these.
unchecked: "⚠ **NOT CHECKED. This answer is uncertain: it did not pass the agent's check.**"
no_answer: ⚠ **No answer was found.**
timed_out: ⚠ **The time ran out before there was an answer. Try again.**

# The headings below the answer.
failed: "**Claims that failed the check**"
sources: "**Sources**"
notices: "**Notes**"

# What a passage is called if no search found it.
context: The patient's context, as it was given
instructions: The instructions
tool: "The tool {{ call }}"
not_cited: Not cited

claims_not_checked: The claims were not checked against the sources (agent.monitor is {{ monitor }}).
parts_not_read: An image, sound or file in an earlier message was not read. Only text is.
cut_short: The time ran out, so the agent could not finish.
fields_not_read: "These fields of the request are unknown, and were not read: {{ names }}."
tools_not_read: The results of the client's own tools were not read.

# What the model reads before an earlier answer that did not pass.
in_history: "(Not confirmed by the sources; do not rely on it.)"
