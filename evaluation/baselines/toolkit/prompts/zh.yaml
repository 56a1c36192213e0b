system: "请{{ '根据资料' if with_passages }}回答问题：{{ instruction }}。"

turn: |
  {% for text in passages %}
  [{{ loop.index }}] {{ text }}
  {% endfor %}
  问题：{{ question }}
