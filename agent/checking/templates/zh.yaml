# Why a claim is not supported.
other_figure: 资料给出的数值不是“{{ figure }}”。
no_such_figure: 资料中没有“{{ figure }}”，也无法由资料算出。
other_direction: 资料对“{{ figure }}”规定的界限方向相反。
other_change: “{{ figure }}”是变化的幅度还是变化后的数值，与资料不符。
other_schedule: 资料中的“{{ figure }}”对应另一种频次或时段。
other_subject: 资料中的“{{ figure }}”针对另一种药物、途径或人群。
over_the_limit: 算出的剂量“{{ figure }}”超过资料中的最大剂量。
other_edition: 这一说法并非出自“{{ edition }}”的资料。
other_branch: 资料中的这一说法针对的年龄、体重或肾功能与该患者不符。
told_allergy: 对话中提到过敏，不能使用“{{ figure }}”。
allergic: 患者有过敏记录，不能使用“{{ figure }}”。
wrong_order: 病历中的医嘱是“{{ figure }}”，而资料中的这一剂量对应另一种频次或时段。
chart_differs: “{{ figure }}”与患者的记录或工具的结果不符。
not_charted: 患者的记录和工具的结果中都没有“{{ figure }}”。
no_such_allergy: 没有对“{{ figure }}”过敏的记录。
contradicted_in_records: 患者的记录与此不符。
not_found_in_records: 患者的记录中没有这一内容。
unfounded_argument: "调用 {{ tool }} 时用了 {{ argument }}，但问题和资料中都没有这个值。"
contradicted: 资料与此不符。
disputed: 资料之间相互矛盾。
not_found: 资料中没有这一说法。
not_silent: 资料中有这方面的内容。
no_sources: 没有可供核对的资料。
off_topic: 这没有回答所问的内容，或说的是另一种药物、疾病或患者。
no_agreement: "再次提问时，模型还给出了：{{ others | join('；') }}。"
unchecked: 未能核查。
not_done: 回答称操作已完成，但有调用未获批准或已失败。
cut_off: 回答在此处中断。

# Notices.
judge_failed: "回答未能核查：{{ cause }}"
too_many_claims: "回答未能核查：其中的陈述超过 {{ count }} 条。"
empty: 回答为空。
silence_unchecked: 核查无法证实资料缺少某项内容：“{{ remark }}”
several_values: "患者的记录中有多个数值（{{ values | join('、') }}），核查时符合其中任何一个即算通过。"
sources_disagree: 两份资料相互矛盾，回答列出了两种说法。

# What stands on the stack in the place of a contradicted conclusion.
withdrawn: 资料与我的结论矛盾，我撤回该结论。
