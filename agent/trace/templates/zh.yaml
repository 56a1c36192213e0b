# What the reader of an answer is told.
question_cut: 问题过长，模型未读到其中间部分。
history_cut: 模型未读到最早的{{ count }}轮对话。
facts_left_behind: "回答未按之前问题中的这些情况核查：{{ facts | join('；') }}"
passages_cut: 检索结果过长，模型只读到其中一部分。
tool_failed: "检索 {{ tool }} 失败：{{ cause }}"
outdated: 知识库中有文件由旧版 tcrag 读取，其中的剂量可能有误。请运行 `tcrag index --kb DIR` 重新读取。
tool_left_out: "{{ tool }} 无法按 {{ keys | join('、') }} 筛选，因此未检索。"
tool_unfiltered: "{{ tool }} 不支持筛选，其结果未按条件筛选。"
nothing_matches: "未检索到符合筛选条件的资料：{{ filter }}"
cites_superseded: "回答引用了已被取代的文件：{{ marks }}"
reranker_failed: 重排序模型出错，资料未经筛查。
answer_cut: 回答达到长度上限（{{ "max_tokens=" ~ max_tokens if max_tokens else "agent.max_action_tokens" }}），已被截断。
call_failed: "调用 {{ tool }} 失败：{{ cause }}"
not_approved: "此调用需要批准，未执行：{{ tool }}({{ arguments }})"
result_cut: "{{ tool }} 返回的内容过长，模型只读了其中一部分。"
