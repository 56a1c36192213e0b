system: "Answer the question{{ ' from the passages' if with_passages }}: {{ instruction }}."

turn: |
  {% for text in passages %}
  [{{ loop.index }}] {{ text }}
  {% endfor %}
  Question: {{ question }}
