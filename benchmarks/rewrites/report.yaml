# Model-written after the rules were finished, and never tuned on. Some drugs are invented, and none
# of this is medical advice. Each pair is [fault, right rewrite, wrong rewrite].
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
