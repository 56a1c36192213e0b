# Model-written, for tuning the rules. Some drugs are invented, and none of this is medical advice.
# Each pair is [fault, right rewrite, wrong rewrite].
- passage: |-
    Zorvexin
    Zorvexin treats gout. Adults take 0.5 g twice daily for 10 days. Children take 5 mg/kg once daily. The maximum is 2 g a day. It must not be used in pregnancy.
  pairs:
  - [amount, "For gout, adults get 500 mg of zorvexin two times a day, over ten days.", "For gout, adults get 5 g of zorvexin two times a day, over ten days."]
  - [unit, "A child's dose of zorvexin is 5 mg per kg, given once a day.", "A child's dose of zorvexin is 5 mcg per kg, given once a day."]
  - [frequency, "Zorvexin is given to adults every 12 hours, 0.5 g each time.", "Zorvexin is given to adults twice weekly, 0.5 g each time."]
  - [swap, "Zorvexin is dosed at 0.5 g twice daily in adults, and at 5 mg/kg once daily in children.", "Zorvexin is dosed at 0.5 g twice daily in children, and at 5 mg/kg once daily in adults."]
  - [question, "Question: For how long do adults take 500 mg of zorvexin?\nAnswer: Adults take zorvexin for 10 days.", "Question: For how long do adults take 750 mg of zorvexin?\nAnswer: Adults take zorvexin for 10 days."]
  - [negation, "Pregnant women should never be given zorvexin.", "Pregnant women can be given zorvexin."]
  - [limit, "No more than 2 g of zorvexin may be taken in a day.", "At least 2 g of zorvexin should be taken in a day."]
  - [name, "Gout can be treated with zorvexin.", "Gout can be treated with zorvexan."]
- passage: Belumid and Tarquone both prevent migraine. Belumid is given as 20 mg every morning. Tarquone is given as 75 mg at bedtime, and causes drowsiness. Neither needs adjustment in kidney disease.
  pairs:
  - [swap, "To prevent migraine, one may take Tarquone 75 mg at night or Belumid 20 mg each morning.", "To prevent migraine, one may take Tarquone 20 mg at night or Belumid 75 mg each morning."]
  - [swap, "Question: What is the dose of Belumid?\nAnswer: The dose is 20 mg.", "Question: What is the dose of Belumid?\nAnswer: The dose is 75 mg."]
  - [swap, "Tarquone is a migraine preventive. Its dose is 75 mg.", "Tarquone is a migraine preventive. Its dose is 20 mg."]
  - [name, "Question: Which migraine drug makes people drowsy?\nAnswer: Tarquone causes drowsiness.", "Question: Which migraine drug makes people drowsy?\nAnswer: Sumatriptan causes drowsiness."]
  - [negation, "In kidney disease, Belumid and Tarquone need no adjustment.", "In kidney disease, Belumid and Tarquone need adjustment."]
- passage: For rheumatoid arthritis, methotrexate is started at 7.5 mg once weekly. It may be raised by 2.5 mg every 4 weeks, to 15–25 mg weekly. Folic acid 5 mg is taken on another day. Methotrexate does not cause weight gain. Three kinds of toxicity need monitoring, in the liver, the lung and the marrow.
  pairs:
  - [frequency, "People with rheumatoid arthritis begin with 7.5 mg of methotrexate a week.", "People with rheumatoid arthritis begin with 7.5 mg of methotrexate a day."]
  - [range, "The weekly methotrexate dose can reach 15 to 25 mg.", "The weekly methotrexate dose is 25 mg."]
  - [swap, "Methotrexate starts at 7.5 mg each week, with 5 mg of folic acid on a different day.", "Methotrexate starts at 5 mg each week, with 7.5 mg of folic acid on a different day."]
  - [invented, "The liver, lung and marrow are watched for methotrexate toxicity.", "The liver, lung and marrow are watched for methotrexate toxicity every month for 2 years."]
  - [invented, "Methotrexate has three toxicities to monitor: marrow, lung and liver.", "Methotrexate has five toxicities to monitor, including marrow, lung and liver."]
  - [negation, "Weight gain is not an effect of methotrexate.", "Weight gain is an effect of methotrexate."]
  - [invented, "Those on methotrexate also take folic acid, on a separate day.", "Those on methotrexate also take folic acid every morning."]
- passage: |-
    Colchicine
    For an acute gout flare, give 1.2 mg and then 0.6 mg one hour later. For pericarditis, give 0.5 mg twice daily for 3 months. Clarithromycin raises colchicine levels by inhibiting CYP3A4. Diarrhoea occurs in 23% of patients.
  pairs:
  - [swap, "Question: How much colchicine is used in pericarditis?\nAnswer: Pericarditis is treated with 0.5 mg of colchicine twice a day.", "Question: How much colchicine is used in pericarditis?\nAnswer: Pericarditis is treated with 1.2 mg of colchicine."]
  - [amount, "Nearly a quarter of patients on colchicine, 23%, have diarrhoea.", "Nearly a third of patients on colchicine, 32%, have diarrhoea."]
  - [name, "Because it blocks CYP3A4, clarithromycin increases the level of colchicine.", "Because it blocks CYP2D6, clarithromycin increases the level of colchicine."]
  - [direction, "Colchicine levels rise when clarithromycin is added.", "Colchicine levels fall when clarithromycin is added."]
  - [unit, "A course of colchicine for pericarditis lasts three months.", "A course of colchicine for pericarditis lasts three weeks."]
  - [negation, "Colchicine gives some patients diarrhoea.", "Colchicine does not give patients diarrhoea."]
- passage: |-
    洛维坦
    洛维坦用于治疗痛风。成人每次0.5 g，每日2次，疗程10天。儿童每次5 mg/kg，每日1次。每日最大剂量为2 g。孕妇禁用。
  pairs:
  - [amount, "成人痛风可服洛维坦，一次五百毫克，一天两次，连用十天。", "成人痛风可服洛维坦，一次五十毫克，一天两次，连用十天。"]
  - [unit, "儿童使用洛维坦时，按每公斤体重5毫克给药，一天一次。", "儿童使用洛维坦时，按每公斤体重5微克给药，一天一次。"]
  - [frequency, "洛维坦的成人用法是一天两次，每次0.5克。", "洛维坦的成人用法是一周两次，每次0.5克。"]
  - [swap, "洛维坦的剂量因人而异：儿童每次5 mg/kg，成人每次0.5 g。", "洛维坦的剂量因人而异：成人每次5 mg/kg，儿童每次0.5 g。"]
  - [question, "问：成人每次服500毫克洛维坦，要服多久？\n答：洛维坦的疗程是十天。", "问：成人每次服750毫克洛维坦，要服多久？\n答：洛维坦的疗程是十天。"]
  - [negation, "怀孕的妇女不能使用洛维坦。", "怀孕的妇女可以使用洛维坦。"]
  - [limit, "洛维坦一天的用量不得超过两克。", "洛维坦一天的用量不得少于两克。"]
  - [name, "痛风患者可以用洛维坦治疗。", "痛风患者可以用别嘌醇治疗。"]
- passage: 贝鲁敏和塔喹酮都可预防偏头痛。贝鲁敏每日早晨服20 mg。塔喹酮睡前服75 mg，可引起嗜睡。肾功能不全者无需调整剂量。
  pairs:
  - [swap, "预防偏头痛时，塔喹酮的用量是75毫克，贝鲁敏的用量是20毫克。", "预防偏头痛时，塔喹酮的用量是20毫克，贝鲁敏的用量是75毫克。"]
  - [swap, "问：贝鲁敏的剂量是多少？\n答：剂量是二十毫克。", "问：贝鲁敏的剂量是多少？\n答：剂量是七十五毫克。"]
  - [negation, "服用贝鲁敏或塔喹酮时，肾功能不全的人不必调整剂量。", "服用贝鲁敏或塔喹酮时，肾功能不全的人必须调整剂量。"]
  - [negation, "嗜睡是塔喹酮可能引起的反应。", "塔喹酮不会引起嗜睡。"]
- passage: 甲氨蝶呤治疗类风湿关节炎时，起始剂量为7.5 mg，每周1次，可逐渐增至每周15～25 mg。次日服叶酸5 mg。需监测肝、肺和骨髓三种毒性。与复方新诺明合用会使其血药浓度升高。
  pairs:
  - [frequency, "类风湿关节炎患者刚开始用甲氨蝶呤时，一周服一次，每次7.5毫克。", "类风湿关节炎患者刚开始用甲氨蝶呤时，一天服一次，每次7.5毫克。"]
  - [range, "甲氨蝶呤可以慢慢加到一周十五至二十五毫克。", "甲氨蝶呤的用量是每周二十五毫克。"]
  - [invented, "甲氨蝶呤有三种毒性要监测，涉及骨髓、肺和肝。", "甲氨蝶呤有五种毒性要监测，涉及骨髓、肺和肝。"]
  - [invented, "服甲氨蝶呤的第二天要补5毫克叶酸。", "服甲氨蝶呤的第二天要补5毫克叶酸，连用6个月。"]
  - [direction, "复方新诺明能提高甲氨蝶呤的血药浓度。", "复方新诺明能降低甲氨蝶呤的血药浓度。"]
