# What the reader of an answer is told.
question_cut: The question was too long, so the model did not read its middle.
history_cut: The model did not read the {{ count }} oldest of the earlier exchanges.
facts_left_behind: "The answer was not checked against these details of the earlier questions: {{ facts | join('; ') }}"
passages_cut: The model read only a part of what a search found, since the rest did not fit.
tool_failed: "A search of {{ tool }} failed: {{ cause }}"
outdated: An older tcrag read files of the knowledge base, and may have changed a dose in them. Run `tcrag index --kb DIR` to read them again.
tool_left_out: "{{ tool }} was not searched, because it cannot be filtered by {{ keys | join(', ') }}."
tool_unfiltered: "The filter did not hold for {{ tool }}, which takes none."
nothing_matches: "No search found a passage within the filter: {{ filter }}"
cites_superseded: "The answer cites a document that has been superseded: {{ marks }}"
reranker_failed: The reranker failed, so the passages were not screened.
answer_cut: >
  The answer was cut off at the limit of tokens
  ({{ "max_tokens=" ~ max_tokens if max_tokens else "agent.max_action_tokens" }}).
call_failed: "A call of {{ tool }} failed: {{ cause }}"
not_approved: "This call needs approval, and was not made: {{ tool }}({{ arguments }})"
result_cut: "The model read only a part of what {{ tool }} returned, since the rest did not fit."
