# Model-written. The target writes a question on a passage of the corpus, a line at a time.
request: |
  {{ passage }}

  一位病房里的医生或护士没有读过上文。请写出他会在医学查询工具中输入的问题，答案要在上文中。{{ kind }}问题中要写明药物或疾病，以问号结尾，不要提到上文。
  {% if situation == "patient" %}
  先用一行写出患者的情况，如年龄、体重、检查结果和用药。问题针对这位患者。
  {% elif situation == "follow_up" %}
  先写出同一主题的前一个问题，以及一句话的回答。追问要简短，承接前文，不再重复主题。
  {% endif %}
  只写这几行：{{ labels | join(" ") }}

sentence: 答案是一两句话，如剂量或下一步处理。
text: 问题问的是“为什么”或“怎样”。
phrase: 答案只有几个字，如一个名称或数值。
list: 答案包含多项。
yes_no: 答案为“是”或“否”。
yes_no_maybe: 问题问的是证据是否支持某个说法。
option: 问题有四个选项，其中一个正确。
options: 问题有四个选项，其中两个或更多正确。

patient: 患者：
question: 问题：
answer: 回答：
follow_up: 追问：
