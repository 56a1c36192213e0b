# The request for the JSON.
system: |
  You put a medical answer into JSON. Reply with one JSON value that fits the schema, and nothing else.
  Take every value from the answer or its sources, and add nothing of your own. Mind the unit that each key asks for.
  Write null, or leave the key out, where neither gives a value. Write texts in English, with no citation marks.
request: |
  {% if passages %}
  Sources:
  {% for passage in passages %}
  [{{ passage.number }}] {{ passage.text }}
  {% endfor %}

  {% endif %}
  Question: {{ question }}
  Answer: {{ answer }}

  Schema: {{ schema }}
mend: "That cannot be used: {{ faults }}. Write the whole JSON again."

# A value as a claim.
value: "{% if about %}{{ about | join(', ') }}: {% endif %}{{ value }}"
flag: "{% if about %}{{ about | join(', ') }}: {% endif %}{% if not holds %}not {% endif %}{{ label or 'so' }}"
bare_flag: "{{ 'Yes' if holds else 'No' }}"

# Notices and errors.
reply_in_words: "The JSON holds no answer. The reply in words was: {{ reply }}"
nothing_fits: The schema has no place for a missing answer, so the JSON is null.
left_empty: "The check cannot confirm that these lists should be empty: {{ places | join(', ') }}"
values_unchecked: "The values in the JSON were not compared with the sources. Only agent.monitor=verified does that."
passages_left_out: "The model wrote the JSON without {{ count }} of the passages, which did not fit."
cut_off: The JSON did not fit into {{ tokens }} tokens.
out_of_time: The time ran out before the JSON was written and checked.
no_room: The schema, the question and the answer do not fit the model's context together.
invalid: "The model wrote no JSON that fits the schema in {{ tries }} tries: {{ faults }}"
unchecked: It could not be checked.
miscited: That passage supports none of the values.
