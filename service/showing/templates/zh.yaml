# The first line of an answer that must not be relied on. `history.py` knows an answer by these.
unchecked: ⚠ **此回答不确定：未通过核查**
no_answer: ⚠ **未能得出答案**
timed_out: ⚠ **已超时，尚未得出答案，请重试**

# The headings below the answer.
failed: "**未通过核查的陈述**"
sources: "**来源**"
notices: "**提示**"

# What a passage is called if no search found it.
context: 所提供的患者情况
instructions: 指令
tool: "工具 {{ call }}"
not_cited: 未引用

claims_not_checked: 各项陈述未与来源核对（agent.monitor 为 {{ monitor }}）。
parts_not_read: 先前消息中的图片、音频或文件未被读取，仅读取了文字。
cut_short: 已超时，未能完成全部步骤。
fields_not_read: 请求中的以下字段无法识别，未被读取：{{ names }}。
tools_not_read: 客户端自有工具的结果未被读取。

# What the model reads before an earlier answer that did not pass.
in_history: （未经来源证实，不可作为依据。）
