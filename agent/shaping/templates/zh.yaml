# The request for the JSON.
system: |
  你负责把一条医学回答整理成 JSON。只输出一个符合 schema 的 JSON 值，不要输出其他内容。
  每个值都必须取自回答或其资料，不要自行添加。注意每个键所要求的单位。
  两者都没有给出的值，写 null 或省略该键。文字用中文，不要带引用标记。
request: |
  {% if passages %}
  资料：
  {% for passage in passages %}
  [{{ passage.number }}] {{ passage.text }}
  {% endfor %}

  {% endif %}
  问题：{{ question }}
  回答：{{ answer }}

  Schema：{{ schema }}
mend: "这个 JSON 不能使用：{{ faults }}。请重新写出完整的 JSON。"

# A value as a claim.
value: "{% if about %}{{ about | join('，') }}：{% endif %}{{ value }}"
flag: "{% if about %}{{ about | join('，') }}：{% endif %}{% if not holds %}并非{% endif %}{{ label or '如此' }}"
bare_flag: "{{ '是' if holds else '否' }}"

# Notices and errors.
reply_in_words: "JSON 中没有答案。文字回答是：{{ reply }}"
nothing_fits: 该 schema 无法表示没有答案，因此 JSON 为 null。
left_empty: "核查无法确认这些列表确实应为空：{{ places | join('、') }}"
values_unchecked: "JSON 中的值未与资料核对。只有 agent.monitor=verified 会核对。"
passages_left_out: "有 {{ count }} 段资料放不下，模型写 JSON 时没有读到。"
cut_off: JSON 超出了 {{ tokens }} 个词元的上限。
out_of_time: JSON 写完并核查之前，时间已经用完。
no_room: schema、问题和回答合在一起，超出了模型的上下文长度。
invalid: "模型尝试 {{ tries }} 次，仍未写出符合 schema 的 JSON：{{ faults }}"
unchecked: 无法核查。
miscited: 该资料不支持其中任何一个值。
