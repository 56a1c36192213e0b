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
- passage: |-
    Levothyroxine
    In primary hypothyroidism, the full replacement dose of levothyroxine is about 1.6 mcg/kg per day. Elderly patients and those with coronary disease start at 12.5 to 25 mcg daily. Take it on an empty stomach, 30 minutes before breakfast. Check TSH after 6 weeks. Calcium carbonate reduces its absorption. Levothyroxine should not be used for weight loss.
  pairs:
  - [unit, "Someone whose thyroid has failed needs roughly 1.6 micrograms of levothyroxine per kilogram each day.", "Someone whose thyroid has failed needs roughly 1.6 milligrams of levothyroxine per kilogram each day."]
  - [amount, "If you are older or have coronary disease, levothyroxine is begun gently, at 12.5–25 mcg a day. Swallow it half an hour before breakfast.", "If you are older or have coronary disease, levothyroxine is begun gently, at 125–250 mcg a day. Swallow it half an hour before breakfast."]
  - [unit, "Question: When is TSH measured after levothyroxine is started?\nAnswer: TSH is measured six weeks after starting levothyroxine.", "Question: When is TSH measured after levothyroxine is started?\nAnswer: TSH is measured six days after starting levothyroxine."]
  - [question, "Question: Which patients begin levothyroxine at 12.5 to 25 mcg daily?\nAnswer: The elderly and people with coronary disease begin at that dose.", "Question: Which patients begin levothyroxine at 50 to 100 mcg daily?\nAnswer: The elderly and people with coronary disease begin at that dose."]
  - [direction, "Less levothyroxine is absorbed when it is taken with calcium carbonate.", "More levothyroxine is absorbed when it is taken with calcium carbonate."]
  - [negation, "Losing weight is not a reason to use levothyroxine.", "Losing weight is a good reason to use levothyroxine."]
- passage: In non-valvular atrial fibrillation, apixaban is given as 5 mg twice daily and rivaroxaban as 20 mg once daily with food. Edoxaban is given as 60 mg once daily. Apixaban is reduced to 2.5 mg twice daily in patients who are at least 80 years old and weigh 60 kg or less. None of the three is suitable for patients with a mechanical valve. Routine INR monitoring is not required.
  pairs:
  - [swap, "For atrial fibrillation, rivaroxaban is taken with a meal at 20 mg once a day, while edoxaban's dose is 60 mg once a day.", "For atrial fibrillation, rivaroxaban is taken with a meal at 60 mg once a day, while edoxaban's dose is 20 mg once a day."]
  - [frequency, "Question: How is apixaban dosed in atrial fibrillation?\nAnswer: Apixaban is taken as 5 mg two times a day.", "Question: How is apixaban dosed in atrial fibrillation?\nAnswer: Apixaban is taken as 5 mg once a day."]
  - [limit, "Patients aged 80 or older who weigh no more than 60 kg get the lower apixaban dose, 2.5 mg twice a day.", "Patients aged 80 or older who weigh more than 60 kg get the lower apixaban dose, 2.5 mg twice a day."]
  - [name, "Question: Which anticoagulant should be taken with food?\nAnswer: Rivaroxaban is taken with food.", "Question: Which anticoagulant should be taken with food?\nAnswer: Dabigatran is taken with food."]
  - [negation, "With apixaban, rivaroxaban or edoxaban there is no need to monitor the INR routinely.", "With apixaban, rivaroxaban or edoxaban the INR has to be monitored routinely."]
  - [invented, "A mechanical valve rules out apixaban, edoxaban and rivaroxaban.", "A mechanical valve rules out apixaban, edoxaban and rivaroxaban for the first 3 months."]
- passage: |-
    Quenathide
    Quenathide is an injection for severe eczema. Adults receive a loading dose of 600 mg, followed by 300 mg every 2 weeks. Adolescents receive 200 mg every 4 weeks. It is injected under the skin of the thigh. Conjunctivitis occurred in 11% of patients, and headache in 4%. Live vaccines must be avoided.
  pairs:
  - [swap, "Quenathide treats bad eczema. An adult is first loaded with 600 mg, and then has 300 mg every other week.", "Quenathide treats bad eczema. An adult is first loaded with 300 mg, and then has 600 mg every other week."]
  - [frequency, "Teenagers with severe eczema are given 0.2 g of quenathide once every four weeks.", "Teenagers with severe eczema are given 0.2 g of quenathide once every two weeks."]
  - [swap, "On quenathide, 4% of people had a headache and 11% had conjunctivitis.", "On quenathide, 11% of people had a headache and 4% had conjunctivitis."]
  - [swap, "Question: How much quenathide does an adolescent get?\nAnswer: An adolescent gets 200 mg of quenathide.", "Question: How much quenathide does an adolescent get?\nAnswer: An adolescent gets 300 mg of quenathide."]
  - [negation, "People who take quenathide should not have live vaccines.", "People who take quenathide should have live vaccines."]
  - [name, "Question: What injection is used for severe eczema?\nAnswer: Quenathide is used for severe eczema.", "Question: What injection is used for severe eczema?\nAnswer: Dorvelast is used for severe eczema."]
- passage: Amoxicillin is the first choice for acute otitis media in children. The dose is 80 to 90 mg/kg per day in two divided doses. Children under 2 years are treated for 10 days, and older children for 5 to 7 days. For streptococcal pharyngitis, the dose is 50 mg/kg once daily, up to 1 g. Amoxicillin is contraindicated after anaphylaxis to a penicillin.
  pairs:
  - [swap, "Question: What dose of amoxicillin treats streptococcal pharyngitis?\nAnswer: Streptococcal pharyngitis is treated with 50 mg/kg of amoxicillin once a day.", "Question: What dose of amoxicillin treats acute otitis media?\nAnswer: Acute otitis media is treated with 50 mg/kg of amoxicillin once a day."]
  - [frequency, "A child with acute otitis media gets 80–90 mg/kg of amoxicillin a day, split into two doses.", "A child with acute otitis media gets 80–90 mg/kg of amoxicillin twice a day."]
  - [range, "For an ear infection, older children take amoxicillin for five to seven days.", "For an ear infection, older children take amoxicillin for five to ten days."]
  - [amount, "In strep pharyngitis the amoxicillin dose is capped at 1000 mg.", "In strep pharyngitis the amoxicillin dose is capped at 100 mg."]
  - [limit, "The amoxicillin course lasts ten days for children younger than 2 years.", "The amoxicillin course lasts ten days for children older than 2 years."]
  - [negation, "Anyone who has had anaphylaxis to a penicillin must not be given amoxicillin.", "Anyone who has had anaphylaxis to a penicillin may still be given amoxicillin."]
- passage: |-
    Severe hyperkalaemia
    A potassium above 6.5 mmol/L is an emergency. Give 30 mL of 10% calcium gluconate intravenously over 10 minutes to protect the heart. Then give 10 units of soluble insulin with 25 g of glucose. Nebulised salbutamol, 10 to 20 mg, lowers potassium further. Calcium does not lower the potassium. Check blood glucose every hour for 6 hours.
  pairs:
  - [amount, "Severe hyperkalaemia means a potassium over 6.5 mmol/L, and has to be treated at once.", "Severe hyperkalaemia means a potassium over 5.6 mmol/L, and has to be treated at once."]
  - [unit, "In hyperkalaemia, ten units of soluble insulin go in together with 25 grams of glucose.", "In hyperkalaemia, ten units of soluble insulin go in together with 25 milligrams of glucose."]
  - [range, "Question: How much salbutamol is nebulised in severe hyperkalaemia?\nAnswer: Between 10 and 20 mg of salbutamol is nebulised.", "Question: How much salbutamol is nebulised in severe hyperkalaemia?\nAnswer: Exactly 10 mg of salbutamol is nebulised."]
  - [frequency, "After insulin for hyperkalaemia, blood glucose is tested hourly for six hours.", "After insulin for hyperkalaemia, blood glucose is tested every six hours."]
  - [negation, "Calcium gluconate shields the heart but will not bring the potassium down.", "Calcium gluconate shields the heart and will bring the potassium down."]
  - [amount, "The heart is protected with 10% calcium gluconate: 30 mL, into a vein, across ten minutes.", "The heart is protected with 10% calcium gluconate: 30 mL, into a vein, across two minutes."]
- passage: Two new drugs treat narcolepsy. Vexorant is taken at 150 mg each morning and can cause palpitations. Lumidrol is taken at 4.5 g each night and can cause sleepwalking. Lumidrol must never be combined with alcohol. In a trial of 412 adults, Vexorant cut daytime naps by 38%.
  pairs:
  - [swap, "Narcolepsy can be treated with 4.5 g of Lumidrol at night, or with 150 mg of Vexorant in the morning.", "Narcolepsy can be treated with 4.5 g of Vexorant at night, or with 150 mg of Lumidrol in the morning."]
  - [amount, "Daytime naps fell by 38% on Vexorant, in a study with 412 adult participants.", "Daytime naps fell by 38% on Vexorant, in a study with 421 adult participants."]
  - [question, "Question: Which narcolepsy drug is dosed at 4500 mg?\nAnswer: Lumidrol is the one with that dose.", "Question: Which narcolepsy drug is dosed at 450 mg?\nAnswer: Lumidrol is the one with that dose."]
  - [name, "Sleepwalking is a possible side effect of Lumidrol.", "Sleepwalking is a possible side effect of Vexorant."]
  - [negation, "Do not drink alcohol while you are on Lumidrol.", "You can drink alcohol while you are on Lumidrol."]
  - [invented, "Vexorant, a narcolepsy medicine, sometimes brings on palpitations.", "Vexorant, a narcolepsy medicine, brings on palpitations in one in ten users."]
- passage: |-
    What are the treatments for osteoporosis?
    Alendronate is taken as 70 mg once weekly, with a full glass of water. The patient stays upright for at least 30 minutes. Zoledronic acid is infused as 5 mg once a year. Denosumab, 60 mg, is injected every 6 months. Most patients also need 800 IU of vitamin D3 daily. Bisphosphonates are not recommended when creatinine clearance is below 35 mL/min.
  pairs:
  - [frequency, "For osteoporosis, one 70 mg dose of alendronate is swallowed each week with plenty of water.", "For osteoporosis, one 70 mg dose of alendronate is swallowed each day with plenty of water."]
  - [swap, "Denosumab is a 60 mg injection given every six months, and zoledronic acid is a yearly 5 mg infusion.", "Denosumab is a 60 mg injection given yearly, and zoledronic acid is a 5 mg infusion every six months."]
  - [unit, "Question: How much vitamin D3 do people with osteoporosis need?\nAnswer: Most need 800 international units of vitamin D3 a day.", "Question: How much vitamin D3 do people with osteoporosis need?\nAnswer: Most need 800 micrograms of vitamin D3 a day."]
  - [limit, "After alendronate, remain upright for 30 minutes or more.", "After alendronate, remain upright for no more than 30 minutes."]
  - [invented, "Osteoporosis may be treated with alendronate, zoledronic acid or denosumab.", "Osteoporosis may be treated for up to five years with alendronate, zoledronic acid or denosumab."]
  - [name, "Question: Which osteoporosis drug is injected?\nAnswer: Denosumab is given by injection.", "Question: Which osteoporosis drug is injected?\nAnswer: Romosozumab is given by injection."]
- passage: Lithium has a narrow therapeutic range of 0.6 to 1.0 mmol/L. The level is drawn 12 hours after the last dose. Ibuprofen and thiazide diuretics raise the level. Thyroid and kidney function are checked every 6 months. Lithium is not metabolised by the liver. It should not be stopped abruptly.
  pairs:
  - [range, "Lithium works safely only between 0.6 and 1.0 mmol/L, which is a small window.", "Lithium works safely only between 0.6 and 1.5 mmol/L, which is a small window."]
  - [question, "Question: What is measured twelve hours after the last lithium dose?\nAnswer: The lithium level is measured then.", "Question: What is measured two hours after the last lithium dose?\nAnswer: The lithium level is measured then."]
  - [frequency, "People on lithium have their kidneys and thyroid tested twice a year.", "People on lithium have their kidneys and thyroid tested twice a month."]
  - [direction, "Taking ibuprofen or a thiazide increases the lithium level.", "Taking ibuprofen or a thiazide decreases the lithium level."]
  - [negation, "The liver does not metabolise lithium.", "The liver metabolises lithium."]
  - [negation, "Question: How should lithium treatment be ended?\nAnswer: Lithium should never be stopped all at once.", "Question: How should lithium treatment be ended?\nAnswer: Lithium should be stopped all at once."]
- passage: |-
    地高辛
    地高辛用于心力衰竭，成人维持量为每日0.125～0.25 mg。70岁以上者每日0.0625 mg。血药浓度应保持在0.5～0.9 ng/mL，于服药6小时后采血。胺碘酮可使其血药浓度升高。预激综合征伴房颤者禁用。
  pairs:
  - [unit, "心衰的成年人长期服用地高辛时，每天的量是0.125至0.25毫克。", "心衰的成年人长期服用地高辛时，每天的量是0.125至0.25克。"]
  - [amount, "年龄在七十岁以上的人，地高辛每天只用62.5微克。", "年龄在七十岁以上的人，地高辛每天只用625微克。"]
  - [range, "问：地高辛的血药浓度应控制在什么范围？\n答：地高辛的血药浓度应控制在0.5到0.9 ng/mL。", "问：地高辛的血药浓度应控制在什么范围？\n答：地高辛的血药浓度应控制在0.5到2.0 ng/mL。"]
  - [question, "问：服地高辛六小时后采血是为了查什么？\n答：是为了查地高辛的血药浓度。", "问：服地高辛两小时后采血是为了查什么？\n答：是为了查地高辛的血药浓度。"]
  - [direction, "同时使用胺碘酮，地高辛的血药浓度会上升。", "同时使用胺碘酮，地高辛的血药浓度会下降。"]
  - [negation, "有预激综合征又合并房颤的病人不能用地高辛。", "有预激综合征又合并房颤的病人适合用地高辛。"]
- passage: 根除幽门螺杆菌采用四联方案，疗程14天。奥美拉唑20 mg，每日2次，餐前服。阿莫西林1.0 g，每日2次；克拉霉素0.5 g，每日2次，均在餐后服。枸橼酸铋钾220 mg，每日2次。停药至少4周后复查呼气试验。青霉素过敏者不得使用阿莫西林。
  pairs:
  - [swap, "根除幽门螺杆菌时，克拉霉素每次500毫克，阿莫西林每次1000毫克，都是一天两次。", "根除幽门螺杆菌时，克拉霉素每次1000毫克，阿莫西林每次500毫克，都是一天两次。"]
  - [amount, "治幽门螺杆菌的四联疗法要连续用十四天。", "治幽门螺杆菌的四联疗法要连续用七天。"]
  - [frequency, "问：四联方案中奥美拉唑怎么服用？\n答：奥美拉唑每次二十毫克，一天两次，饭前服用。", "问：四联方案中奥美拉唑怎么服用？\n答：奥美拉唑每次二十毫克，一天三次，饭前服用。"]
  - [limit, "幽门螺杆菌治疗结束后，要等四周以上再做呼气试验复查。", "幽门螺杆菌治疗结束后，要在四周以内做呼气试验复查。"]
  - [name, "问：根除幽门螺杆菌的哪种药要在餐前服？\n答：奥美拉唑要在餐前服。", "问：根除幽门螺杆菌的哪种药要在餐前服？\n答：雷贝拉唑要在餐前服。"]
  - [negation, "对青霉素过敏的人，不可以用阿莫西林。", "对青霉素过敏的人，也可以用阿莫西林。"]
- passage: |-
    瑞泊胺
    瑞泊胺是治疗重度银屑病的注射剂。成人首剂400 mg，此后每2周注射200 mg。青少年每4周注射100 mg。临床试验中，上呼吸道感染的发生率为13%，腹泻为5%。用药期间应避免接种活疫苗。
  pairs:
  - [swap, "成人使用瑞泊胺，第一针打四百毫克，以后每两周打二百毫克。", "成人使用瑞泊胺，第一针打二百毫克，以后每两周打四百毫克。"]
  - [frequency, "患重度银屑病的青少年，每隔四周打一次瑞泊胺，每次0.1克。", "患重度银屑病的青少年，每隔四天打一次瑞泊胺，每次0.1克。"]
  - [swap, "使用瑞泊胺的人中，5%出现腹泻，13%出现上呼吸道感染。", "使用瑞泊胺的人中，13%出现腹泻，5%出现上呼吸道感染。"]
  - [swap, "问：青少年每次注射多少瑞泊胺？\n答：青少年每次注射瑞泊胺100毫克。", "问：青少年每次注射多少瑞泊胺？\n答：青少年每次注射瑞泊胺200毫克。"]
  - [negation, "正在用瑞泊胺的人不要接种活疫苗。", "正在用瑞泊胺的人应当接种活疫苗。"]
  - [name, "问：哪种注射剂可治疗重度银屑病？\n答：瑞泊胺可治疗重度银屑病。", "问：哪种注射剂可治疗重度银屑病？\n答：卡洛芮可治疗重度银屑病。"]
- passage: 儿童退热可用对乙酰氨基酚，每次10～15 mg/kg，每6小时1次，每日不超过4次。布洛芬每次5～10 mg/kg，仅用于6个月以上的婴儿和儿童。体温达到38.5℃时可考虑用药。不推荐两药交替使用。阿司匹林可诱发瑞氏综合征，儿童不应使用。
  pairs:
  - [swap, "孩子发烧时，布洛芬按每公斤5到10毫克给，对乙酰氨基酚按每公斤10到15毫克给。", "孩子发烧时，布洛芬按每公斤10到15毫克给，对乙酰氨基酚按每公斤5到10毫克给。"]
  - [frequency, "给孩子用对乙酰氨基酚退烧，每隔六小时可以用一次。", "给孩子用对乙酰氨基酚退烧，每隔两小时可以用一次。"]
  - [unit, "问：多大的孩子才能用布洛芬退热？\n答：六个月以上的孩子才能用布洛芬。", "问：多大的孩子才能用布洛芬退热？\n答：六岁以上的孩子才能用布洛芬。"]
  - [amount, "孩子体温升到38.5℃，就可以考虑吃退热药。", "孩子体温升到39.5℃，就可以考虑吃退热药。"]
  - [negation, "对乙酰氨基酚和布洛芬不建议交替使用。", "对乙酰氨基酚和布洛芬建议交替使用。"]
  - [invented, "儿童不该用阿司匹林退热，因为它可能引起瑞氏综合征。", "十二岁以下的儿童不该用阿司匹林退热，因为它可能引起瑞氏综合征。"]
- passage: |-
    过敏性休克的抢救
    立即在大腿外侧肌内注射肾上腺素，成人0.5 mg，儿童0.01 mg/kg。5分钟后无改善可重复注射。同时快速输注生理盐水1000 mL。糖皮质激素不能代替肾上腺素。症状缓解后至少观察12小时。
  pairs:
  - [amount, "抢救过敏性休克的成人，应马上肌注肾上腺素零点五毫克。", "抢救过敏性休克的成人，应马上肌注肾上腺素五毫克。"]
  - [unit, "问：儿童过敏性休克时肾上腺素用多少？\n答：儿童按每公斤体重10微克注射肾上腺素。", "问：儿童过敏性休克时肾上腺素用多少？\n答：儿童按每公斤体重10毫克注射肾上腺素。"]
  - [amount, "打了肾上腺素五分钟还不见好转，可以再打一针。", "打了肾上腺素五十分钟还不见好转，可以再打一针。"]
  - [question, "问：过敏性休克时快速输入的1升液体是什么？\n答：快速输入的是生理盐水。", "问：过敏性休克时快速输入的3升液体是什么？\n答：快速输入的是生理盐水。"]
  - [limit, "过敏性休克好转以后，观察时间不能少于十二小时。", "过敏性休克好转以后，观察时间不能超过十二小时。"]
  - [negation, "在过敏性休克中，肾上腺素是糖皮质激素无法代替的。", "在过敏性休克中，肾上腺素是糖皮质激素可以代替的。"]
- passage: 治疗发作性睡病有两种新药。维索兰每日早晨服150 mg，可引起心悸。鲁米朵每晚服4.5 g，可引起梦游。鲁米朵严禁与酒同服。一项纳入412名成人的试验显示，维索兰使白天小睡减少38%。
  pairs:
  - [swap, "发作性睡病患者可以晚上服鲁米朵4.5克，也可以早上服维索兰150毫克。", "发作性睡病患者可以晚上服维索兰4.5克，也可以早上服鲁米朵150毫克。"]
  - [amount, "在412名成人参加的研究里，服维索兰的人白天小睡少了百分之三十八。", "在412名成人参加的研究里，服维索兰的人白天小睡少了百分之八十三。"]
  - [question, "问：哪种治发作性睡病的药每次服4500毫克？\n答：这种药是鲁米朵。", "问：哪种治发作性睡病的药每次服450毫克？\n答：这种药是鲁米朵。"]
  - [name, "梦游是鲁米朵可能带来的副作用。", "梦游是维索兰可能带来的副作用。"]
  - [negation, "服用鲁米朵时千万不要喝酒。", "服用鲁米朵时可以适量喝酒。"]
  - [invented, "维索兰是发作性睡病的新药，有人服后会心悸。", "维索兰是发作性睡病的新药，约三成的人服后会心悸。"]
- passage: |-
    2型糖尿病的药物治疗
    二甲双胍起始剂量为500 mg，每日2次，最大剂量为每日2550 mg。eGFR低于30时禁用二甲双胍。司美格鲁肽起始剂量为0.25 mg，每周皮下注射1次。达格列净每日10 mg，可减轻体重。多数成人的糖化血红蛋白目标为7%以下。二甲双胍单用不引起低血糖。
  pairs:
  - [frequency, "司美格鲁肽刚开始用时每次0.25毫克，一周打一次，打在皮下。", "司美格鲁肽刚开始用时每次0.25毫克，一天打一次，打在皮下。"]
  - [swap, "问：二甲双胍每天最多能用多少？\n答：二甲双胍每天最多用2550毫克。", "问：二甲双胍每天最多能用多少？\n答：二甲双胍每天最多用500毫克。"]
  - [limit, "大多数成年糖尿病患者应把糖化血红蛋白控制在7%以下。", "大多数成年糖尿病患者应把糖化血红蛋白控制在7%以上。"]
  - [invented, "达格列净每天服十毫克，还能帮助减重。", "达格列净每天服十毫克，还能帮助减重三公斤。"]
  - [name, "问：哪种糖尿病药能减轻体重？\n答：达格列净能减轻体重。", "问：哪种糖尿病药能减轻体重？\n答：格列美脲能减轻体重。"]
  - [negation, "单独服用二甲双胍，不会造成低血糖。", "单独服用二甲双胍，常会造成低血糖。"]
- passage: 服用华法林期间，INR应维持在2.0～3.0。开始治疗时每3天查1次INR，稳定后每月查1次。利福平会减弱华法林的抗凝作用。择期手术前5天停用华法林。严重出血时静脉注射维生素K1 10 mg。妊娠早期不宜使用华法林。
  pairs:
  - [range, "吃华法林的人要把INR保持在2.0到3.0之间。", "吃华法林的人要把INR保持在3.0到4.0之间。"]
  - [swap, "华法林剂量稳定以后，INR一个月查一次；刚开始治疗时则三天查一次。", "华法林剂量稳定以后，INR三天查一次；刚开始治疗时则一个月查一次。"]
  - [unit, "问：择期手术前多久要停华法林？\n答：华法林应在择期手术前五天停用。", "问：择期手术前多久要停华法林？\n答：华法林应在择期手术前五小时停用。"]
  - [amount, "华法林引起严重出血时，可经静脉给予十毫克维生素K1。", "华法林引起严重出血时，可经静脉给予一百毫克维生素K1。"]
  - [direction, "与利福平同用时，华法林的抗凝效果会降低。", "与利福平同用时，华法林的抗凝效果会增强。"]
  - [negation, "问：怀孕早期用华法林有什么要求？\n答：怀孕早期不应该使用华法林。", "问：怀孕早期用华法林有什么要求？\n答：怀孕早期可以放心使用华法林。"]
- passage: |-
    Lamotrigine
    In epilepsy, lamotrigine is started at 25 mg once daily for 2 weeks, and then raised to 50 mg once daily. The usual maintenance dose is 100 to 200 mg a day. Valproate increases its level. A rash appears in about 10% of patients, mostly within 8 weeks. Lamotrigine should not be restarted after a serious rash.
  pairs:
  - [swap, "A person with epilepsy takes 25 mg of lamotrigine a day for the first two weeks, after which the dose goes up to 50 mg a day.", "A person with epilepsy takes 50 mg of lamotrigine a day for the first two weeks, after which the dose goes up to 25 mg a day."]
  - [range, "Long-term, most people stay on 0.1–0.2 g of lamotrigine daily.", "Long-term, most people stay on 0.1–0.4 g of lamotrigine daily."]
  - [amount, "Question: How common is a rash with lamotrigine?\nAnswer: Around ten percent of those on lamotrigine get a rash.", "Question: How common is a rash with lamotrigine?\nAnswer: Around thirty percent of those on lamotrigine get a rash."]
  - [unit, "The rash of lamotrigine tends to show within eight weeks.", "The rash of lamotrigine tends to show within eight months."]
  - [direction, "With valproate, the level of lamotrigine goes up.", "With valproate, the level of lamotrigine goes down."]
  - [negation, "Once it has caused a serious rash, lamotrigine is never started again.", "Once it has caused a serious rash, lamotrigine is started again."]
- passage: Uncomplicated cystitis in women is treated with nitrofurantoin 100 mg twice daily for 5 days, or with a single 3 g dose of fosfomycin. Pyelonephritis is treated with ciprofloxacin 500 mg twice daily for 7 days. Nitrofurantoin is avoided when the eGFR is below 45. Asymptomatic bacteriuria does not need antibiotics.
  pairs:
  - [swap, "For a kidney infection (pyelonephritis), ciprofloxacin is taken for seven days. For cystitis, nitrofurantoin is taken for five days.", "For a kidney infection (pyelonephritis), ciprofloxacin is taken for five days. For cystitis, nitrofurantoin is taken for seven days."]
  - [frequency, "Question: How is fosfomycin given for cystitis?\nAnswer: Fosfomycin is given as one dose of 3 g.", "Question: How is fosfomycin given for cystitis?\nAnswer: Fosfomycin is given as 3 g every day."]
  - [limit, "An eGFR under 45 is a reason to avoid nitrofurantoin.", "An eGFR over 45 is a reason to avoid nitrofurantoin."]
  - [question, "Question: Which infection is treated with 0.5 g of ciprofloxacin every 12 hours?\nAnswer: Pyelonephritis is treated that way.", "Question: Which infection is treated with 0.25 g of ciprofloxacin every 12 hours?\nAnswer: Pyelonephritis is treated that way."]
  - [name, "Question: Which antibiotic treats pyelonephritis?\nAnswer: Ciprofloxacin treats pyelonephritis.", "Question: Which antibiotic treats pyelonephritis?\nAnswer: Nitrofurantoin treats pyelonephritis."]
  - [negation, "No antibiotic is needed for bacteriuria that is asymptomatic.", "An antibiotic is needed for bacteriuria that is asymptomatic."]
- passage: |-
    Orlavent
    Orlavent is an inhaler for chronic cough. Adults inhale 200 mcg three times daily. Children aged 6 to 11 years inhale 50 mcg twice daily. The daily total must not exceed 800 mcg. Hoarseness affects 7% of users, and dry mouth 15%. Orlavent is not approved for use during breastfeeding.
  pairs:
  - [unit, "For a chronic cough, an adult breathes in 0.2 mg of Orlavent three times a day.", "For a chronic cough, an adult breathes in 200 mg of Orlavent three times a day."]
  - [swap, "Question: What is the dose of Orlavent for a child?\nAnswer: A child inhales 50 micrograms of Orlavent two times a day.", "Question: What is the dose of Orlavent for a child?\nAnswer: A child inhales 200 micrograms of Orlavent three times a day."]
  - [swap, "Orlavent leaves 15% of its users with a dry mouth. Hoarseness is seen in 7%.", "Orlavent leaves 7% of its users with a dry mouth. Hoarseness is seen in 15%."]
  - [frequency, "Take at most 800 mcg of Orlavent per day.", "Take at most 800 mcg of Orlavent per dose."]
  - [invented, "Chronic cough is what the Orlavent inhaler is for.", "Chronic cough of more than 8 weeks is what the Orlavent inhaler is for."]
  - [negation, "Mothers who are breastfeeding should not use Orlavent.", "Mothers who are breastfeeding may use Orlavent."]
- passage: |-
    Status epilepticus
    A seizure lasting more than 5 minutes needs treatment. Give lorazepam 4 mg intravenously, and repeat it once after 10 minutes. Without venous access, give midazolam 10 mg intramuscularly. If seizures continue, infuse levetiracetam 60 mg/kg, to a maximum of 4500 mg. Phenytoin must not be mixed with glucose solutions.
  pairs:
  - [amount, "Treatment for status epilepticus begins when a seizure has gone on for longer than five minutes.", "Treatment for status epilepticus begins when a seizure has gone on for longer than thirty minutes."]
  - [swap, "In status epilepticus, 4 mg of lorazepam goes into a vein, or 10 mg of midazolam into a muscle.", "In status epilepticus, 10 mg of lorazepam goes into a vein, or 4 mg of midazolam into a muscle."]
  - [unit, "Question: How is levetiracetam dosed in status epilepticus?\nAnswer: Levetiracetam is infused at 60 mg per kilogram, up to 4.5 g.", "Question: How is levetiracetam dosed in status epilepticus?\nAnswer: Levetiracetam is infused at 60 mg, up to 4.5 g."]
  - [amount, "A second dose of lorazepam may follow ten minutes later.", "A second dose of lorazepam may follow one minute later."]
  - [name, "When there is no vein to use, a seizure is treated with intramuscular midazolam.", "When there is no vein to use, a seizure is treated with intramuscular diazepam."]
  - [negation, "Never mix phenytoin with a glucose solution.", "Always mix phenytoin with a glucose solution."]
- passage: Restless legs can be treated with Pelmora or with Castivane. The dose of Pelmora is 2 mg each evening. The dose of Castivane is 40 mg once a week. Pelmora may cause nausea, whereas Castivane may cause hair loss. Castivane lowers the platelet count, which is checked every 3 months.
  pairs:
  - [swap, "People with restless legs take 40 mg of Castivane weekly.", "People with restless legs take 40 mg of Pelmora weekly."]
  - [frequency, "Question: How often is Castivane taken?\nAnswer: Castivane is taken once weekly, as 40 mg.", "Question: How often is Castivane taken?\nAnswer: Castivane is taken once daily, as 40 mg."]
  - [question, "Question: Which drug for restless legs is given as 2 mg?\nAnswer: Pelmora is given at that dose.", "Question: Which drug for restless legs is given as 20 mg?\nAnswer: Pelmora is given at that dose."]
  - [frequency, "On Castivane, platelets are counted once every three months.", "On Castivane, platelets are counted once every three weeks."]
  - [name, "Hair loss can come from Castivane.", "Hair loss can come from Pelmora."]
  - [direction, "The platelet count falls under Castivane.", "The platelet count rises under Castivane."]
- passage: |-
    What is iron deficiency anemia?
    Anemia is a hemoglobin below 13 g/dL in men, or below 12 g/dL in women. A ferritin under 30 ng/mL confirms iron deficiency. Ferrous sulfate 325 mg is taken every other day. Treatment continues for 3 months after the hemoglobin is normal. Iron should not be taken with tea.
  pairs:
  - [swap, "Women are anemic when their hemoglobin is less than 12 g/dL, and men when it is less than 13 g/dL.", "Women are anemic when their hemoglobin is less than 13 g/dL, and men when it is less than 12 g/dL."]
  - [limit, "Iron deficiency is confirmed by a ferritin lower than 30 ng/mL.", "Iron deficiency is confirmed by a ferritin higher than 30 ng/mL."]
  - [frequency, "For iron deficiency, take 325 mg of ferrous sulfate on alternate days.", "For iron deficiency, take 325 mg of ferrous sulfate three times a day."]
  - [amount, "Question: How long is iron continued once hemoglobin is normal?\nAnswer: Iron is continued for three more months.", "Question: How long is iron continued once hemoglobin is normal?\nAnswer: Iron is continued for twelve more months."]
  - [invented, "Ferrous sulfate is the treatment for iron deficiency anemia.", "Ferrous sulfate is the treatment for iron deficiency anemia, and doubles the hemoglobin in a fortnight."]
  - [negation, "Avoid drinking tea with your iron.", "Drink tea with your iron."]
- passage: Enoxaparin prevents thrombosis at 40 mg once daily, and treats it at 1 mg/kg every 12 hours. It is injected subcutaneously. If creatinine clearance is below 30 mL/min, the preventive dose is 20 mg. Protamine reverses about 60% of its effect. It is contraindicated after heparin-induced thrombocytopenia.
  pairs:
  - [swap, "Question: What dose of enoxaparin prevents thrombosis?\nAnswer: Thrombosis is prevented with 40 mg of enoxaparin once a day.", "Question: What dose of enoxaparin prevents thrombosis?\nAnswer: Thrombosis is prevented with 1 mg/kg of enoxaparin twice a day."]
  - [amount, "Kidneys that clear less than 30 mL/min of creatinine call for just 20 mg of preventive enoxaparin.", "Kidneys that clear less than 60 mL/min of creatinine call for just 20 mg of preventive enoxaparin."]
  - [unit, "To treat a thrombosis, enoxaparin is injected under the skin at 1 mg/kg twice a day.", "To treat a thrombosis, enoxaparin is injected under the skin at 1 g/kg twice a day."]
  - [amount, "Only some 60% of enoxaparin's effect is undone by protamine.", "Fully 100% of enoxaparin's effect is undone by protamine."]
  - [invented, "Enoxaparin is a subcutaneous injection against thrombosis.", "Enoxaparin is a subcutaneous injection against thrombosis, given for 35 days."]
  - [negation, "Patients who have had heparin-induced thrombocytopenia cannot have enoxaparin.", "Patients who have had heparin-induced thrombocytopenia can have enoxaparin."]
- passage: |-
    Diabetic ketoacidosis
    Give 1 L of 0.9% saline in the first hour. Infuse insulin at 0.1 units/kg/h. Insulin is withheld while potassium is below 3.3 mmol/L. Add glucose when the blood sugar falls to 11 to 14 mmol/L. Bicarbonate is not given routinely. Electrolytes are measured every 2 to 4 hours.
  pairs:
  - [amount, "The first fluid in diabetic ketoacidosis is 1000 mL of 0.9% saline.", "The first fluid in diabetic ketoacidosis is 1000 mL of 3% saline."]
  - [unit, "Question: At what rate is insulin infused in ketoacidosis?\nAnswer: Insulin is infused at 0.1 units/kg per hour.", "Question: At what rate is insulin infused in ketoacidosis?\nAnswer: Insulin is infused at 0.1 units/kg per minute."]
  - [limit, "In ketoacidosis, hold the insulin as long as the potassium is under 3.3 mmol/L.", "In ketoacidosis, hold the insulin as long as the potassium is above 3.3 mmol/L."]
  - [range, "In ketoacidosis, electrolytes are rechecked every two to four hours.", "In ketoacidosis, electrolytes are rechecked every four to six hours."]
  - [question, "Question: What is added in ketoacidosis once blood sugar is 11–14 mmol/L?\nAnswer: Glucose is added at that point.", "Question: What is added in ketoacidosis once blood sugar is 4–6 mmol/L?\nAnswer: Glucose is added at that point."]
  - [negation, "Ketoacidosis does not routinely call for bicarbonate.", "Ketoacidosis routinely calls for bicarbonate."]
- passage: |-
    别嘌醇
    别嘌醇用于降低尿酸，起始剂量为每日100 mg，每2～4周增加100 mg，最大剂量为每日600 mg。血尿酸应控制在360 μmol/L以下。约2%的患者出现皮疹。别嘌醇可使硫唑嘌呤的毒性增加。HLA-B*5801阳性者禁用。
  pairs:
  - [amount, "降尿酸时，别嘌醇从每天一百毫克用起。", "降尿酸时，别嘌醇从每天三百毫克用起。"]
  - [range, "别嘌醇每隔两到四周可以加量100毫克。", "别嘌醇每隔一到两周可以加量100毫克。"]
  - [limit, "问：服别嘌醇后血尿酸的目标是多少？\n答：血尿酸应低于360 μmol/L。", "问：服别嘌醇后血尿酸的目标是多少？\n答：血尿酸应高于360 μmol/L。"]
  - [amount, "吃别嘌醇的人里，大约百分之二会起皮疹。", "吃别嘌醇的人里，大约百分之二十会起皮疹。"]
  - [direction, "硫唑嘌呤与别嘌醇同用，毒性会增强。", "硫唑嘌呤与别嘌醇同用，毒性会减弱。"]
  - [negation, "查出HLA-B*5801阳性的人不能服用别嘌醇。", "查出HLA-B*5801阳性的人可以服用别嘌醇。"]
- passage: 初治肺结核的强化期为2个月，巩固期为4个月。异烟肼每日300 mg，利福平每日600 mg，吡嗪酰胺每日1.5 g，均顿服。乙胺丁醇可引起视神经炎。治疗期间每月查1次肝功能。症状消失后不可自行停药。
  pairs:
  - [swap, "治疗肺结核，利福平一天用0.6克，异烟肼一天用0.3克。", "治疗肺结核，利福平一天用0.3克，异烟肼一天用0.6克。"]
  - [swap, "肺结核的巩固期要四个月，在它之前的强化期要两个月。", "肺结核的巩固期要两个月，在它之前的强化期要四个月。"]
  - [question, "问：哪种抗结核药每天服1500毫克？\n答：吡嗪酰胺每天服这个剂量。", "问：哪种抗结核药每天服150毫克？\n答：吡嗪酰胺每天服这个剂量。"]
  - [frequency, "肺结核患者在治疗中，肝功能要一个月查一次。", "肺结核患者在治疗中，肝功能要一年查一次。"]
  - [name, "问：哪种抗结核药会导致视神经炎？\n答：乙胺丁醇会导致视神经炎。", "问：哪种抗结核药会导致视神经炎？\n答：利福平会导致视神经炎。"]
  - [negation, "肺结核的症状即使消失了，也不能自己停药。", "肺结核的症状消失了，就能自己停药。"]
- passage: |-
    奥拉文
    奥拉文是治疗慢性咳嗽的吸入剂。成人每次吸入200 μg，每日3次。6～11岁儿童每次吸入50 μg，每日2次。每日总量不得超过800 μg。声音嘶哑的发生率为7%，口干为15%。哺乳期妇女不宜使用。
  pairs:
  - [unit, "慢性咳嗽的成人用奥拉文，一次吸二百微克，一天三次。", "慢性咳嗽的成人用奥拉文，一次吸二百毫克，一天三次。"]
  - [frequency, "问：儿童每天吸几次奥拉文？\n答：儿童每天吸两次奥拉文，每次50微克。", "问：儿童每天吸几次奥拉文？\n答：儿童每天吸三次奥拉文，每次50微克。"]
  - [swap, "用奥拉文后，口干见于15%的人，声音嘶哑见于7%的人。", "用奥拉文后，口干见于7%的人，声音嘶哑见于15%的人。"]
  - [amount, "奥拉文每天最多只能吸0.8毫克。", "奥拉文每天最多只能吸8毫克。"]
  - [invented, "慢性咳嗽可以用吸入剂奥拉文来治。", "慢性咳嗽可以用吸入剂奥拉文来治，一个疗程是半个月。"]
  - [negation, "正在哺乳的妈妈不适合用奥拉文。", "正在哺乳的妈妈很适合用奥拉文。"]
- passage: |-
    急性心肌梗死的早期处理
    立即嚼服阿司匹林300 mg，并口服替格瑞洛180 mg。此后阿司匹林100 mg，每日1次；替格瑞洛90 mg，每日2次。双联抗血小板治疗至少持续12个月。应在90分钟内开通血管。收缩压低于90 mmHg时不得使用硝酸甘油。
  pairs:
  - [swap, "发生急性心肌梗死，要马上给替格瑞洛180毫克和阿司匹林300毫克。", "发生急性心肌梗死，要马上给替格瑞洛300毫克和阿司匹林180毫克。"]
  - [frequency, "心肌梗死以后，替格瑞洛每次九十毫克，早晚各一次。", "心肌梗死以后，替格瑞洛每次九十毫克，隔日一次。"]
  - [limit, "心肌梗死后的双联抗血小板治疗不应少于一年。", "心肌梗死后的双联抗血小板治疗不应超过一年。"]
  - [unit, "问：急性心肌梗死应在多长时间内开通血管？\n答：应在九十分钟以内开通血管。", "问：急性心肌梗死应在多长时间内开通血管？\n答：应在九十小时以内开通血管。"]
  - [name, "急性心肌梗死时需要嚼服的药是阿司匹林。", "急性心肌梗死时需要嚼服的药是布洛芬。"]
  - [negation, "心肌梗死患者的收缩压低于90 mmHg时，禁止用硝酸甘油。", "心肌梗死患者的收缩压低于90 mmHg时，应当用硝酸甘油。"]
- passage: 不宁腿可用培莫拉或卡替凡治疗。培莫拉的剂量为每晚2 mg。卡替凡的剂量为40 mg，每周1次。培莫拉可致恶心，卡替凡可致脱发。卡替凡会使血小板减少，须每3个月复查1次。
  pairs:
  - [swap, "治不宁腿，每周服一次卡替凡，每次四十毫克。", "治不宁腿，每周服一次培莫拉，每次四十毫克。"]
  - [frequency, "问：卡替凡多久服一次？\n答：卡替凡一周服一次，每次40毫克。", "问：卡替凡多久服一次？\n答：卡替凡一天服一次，每次40毫克。"]
  - [question, "问：哪种治不宁腿的药每晚服两毫克？\n答：每晚这样服的是培莫拉。", "问：哪种治不宁腿的药每晚服二十毫克？\n答：每晚这样服的是培莫拉。"]
  - [unit, "服卡替凡的人，每三个月要查一次血小板。", "服卡替凡的人，每三年要查一次血小板。"]
  - [name, "脱发可能是卡替凡造成的。", "脱发可能是培莫拉造成的。"]
  - [direction, "用了卡替凡，血小板会下降。", "用了卡替凡，血小板会上升。"]
- passage: 孕前3个月开始补充叶酸，每日0.4 mg。生育过神经管缺陷患儿的妇女，每日补充4 mg。妊娠24～28周做糖耐量试验，口服葡萄糖75 g。空腹血糖达到5.1 mmol/L即可诊断妊娠期糖尿病。孕期不应饮酒。
  pairs:
  - [swap, "问：生过神经管缺陷患儿的妇女每天补多少叶酸？\n答：她们每天应补充叶酸4毫克。", "问：生过神经管缺陷患儿的妇女每天补多少叶酸？\n答：她们每天应补充叶酸0.4毫克。"]
  - [unit, "准备怀孕的人提前三个月就该补叶酸，每天400微克。", "准备怀孕的人提前三个月就该补叶酸，每天400毫克。"]
  - [range, "糖耐量试验安排在怀孕的24到28周。", "糖耐量试验安排在怀孕的12到16周。"]
  - [amount, "孕妇做糖耐量试验时，要喝下七十五克葡萄糖。", "孕妇做糖耐量试验时，要喝下五十克葡萄糖。"]
  - [invented, "妊娠期糖尿病可以靠空腹血糖来诊断。", "妊娠期糖尿病可以靠空腹血糖来诊断，约六分之一的孕妇会患病。"]
  - [negation, "怀孕期间不要喝酒。", "怀孕期间可以喝酒。"]
- passage: |-
    低钾血症
    血钾低于3.5 mmol/L为低钾血症。轻症口服氯化钾，每次1 g，每日3次。静脉补钾的浓度不超过0.3%，速度不超过每小时20 mmol。尿量大于每小时30 mL方可补钾。氯化钾严禁静脉推注。
  pairs:
  - [amount, "低钾血症指的是血钾不到3.5 mmol/L。", "低钾血症指的是血钾不到2.5 mmol/L。"]
  - [frequency, "轻的低钾血症可以吃氯化钾，每八小时一次，每次一克。", "轻的低钾血症可以吃氯化钾，每两小时一次，每次一克。"]
  - [amount, "问：静脉补钾的浓度最高是多少？\n答：静脉补钾的浓度最高是0.3%。", "问：静脉补钾的浓度最高是多少？\n答：静脉补钾的浓度最高是3%。"]
  - [unit, "低钾血症经静脉补钾，每小时最多给20 mmol。", "低钾血症经静脉补钾，每分钟最多给20 mmol。"]
  - [limit, "低钾血症患者每小时尿量超过30毫升，才可以补钾。", "低钾血症患者每小时尿量少于30毫升，才可以补钾。"]
  - [negation, "绝对不能把氯化钾直接静脉推注。", "必要时可以把氯化钾直接静脉推注。"]
- passage: 舍曲林治疗抑郁症的起始剂量为每日50 mg，最大剂量为每日200 mg。一般2～4周起效。症状缓解后应继续服药6个月。一项试验中，舍曲林组的有效率为62%，安慰剂组为35%。舍曲林不能与单胺氧化酶抑制剂合用。
  pairs:
  - [swap, "抑郁症患者用舍曲林，开始时每天五十毫克，最多每天二百毫克。", "抑郁症患者用舍曲林，开始时每天二百毫克，最多每天五十毫克。"]
  - [range, "问：舍曲林多久能见效？\n答：舍曲林通常两到四周见效。", "问：舍曲林多久能见效？\n答：舍曲林通常两周见效。"]
  - [swap, "试验里，安慰剂对35%的人有效，舍曲林对62%的人有效。", "试验里，安慰剂对62%的人有效，舍曲林对35%的人有效。"]
  - [question, "问：抑郁症缓解后为什么还要再服半年舍曲林？\n答：因为症状缓解后应继续服用舍曲林。", "问：抑郁症缓解后为什么还要再服三年舍曲林？\n答：因为症状缓解后应继续服用舍曲林。"]
  - [invented, "舍曲林是治疗抑郁症的药。", "舍曲林是治疗抑郁症的药，每天分两次服。"]
  - [negation, "单胺氧化酶抑制剂禁止和舍曲林一起用。", "单胺氧化酶抑制剂适合和舍曲林一起用。"]
