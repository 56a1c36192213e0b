# Model-written after the rules were finished, and never tuned on. Some drugs are invented, and none
# of this is medical advice. Each pair is [fault, right rewrite, wrong rewrite].
- passage: |-
    Bisoprolol
    In stable heart failure, bisoprolol is started at 1.25 mg once daily. The dose is doubled every 2 weeks, to a target of 10 mg. It is reduced if the pulse falls below 50. In a trial it lowered mortality by 34%. Bisoprolol should not be given in severe asthma.
  pairs:
  - [amount, "Patients with stable heart failure begin bisoprolol on 1.25 mg a day.", "Patients with stable heart failure begin bisoprolol on 12.5 mg a day."]
  - [frequency, "Every other week the bisoprolol dose is doubled, until it reaches 10 mg.", "Every other day the bisoprolol dose is doubled, until it reaches 10 mg."]
  - [swap, "Question: What is the target dose of bisoprolol in heart failure?\nAnswer: The target dose of bisoprolol is 10 mg.", "Question: What is the target dose of bisoprolol in heart failure?\nAnswer: The target dose of bisoprolol is 1.25 mg."]
  - [limit, "A pulse under 50 means that bisoprolol has to be reduced.", "A pulse over 50 means that bisoprolol has to be reduced."]
  - [direction, "Mortality was 34% lower with bisoprolol in one trial.", "Mortality was 34% higher with bisoprolol in one trial."]
  - [negation, "Severe asthma rules out bisoprolol.", "Bisoprolol is fine in severe asthma."]
- passage: Shingles is treated with valaciclovir 1 g three times daily, or with aciclovir 800 mg five times daily. Either is given for 7 days, and is best begun within 72 hours of the rash. The vaccine is offered from age 50, as two doses. Steroids do not prevent postherpetic neuralgia.
  pairs:
  - [swap, "For shingles, aciclovir is taken five times a day and valaciclovir three times a day.", "For shingles, aciclovir is taken three times a day and valaciclovir five times a day."]
  - [unit, "Treatment of shingles works best if it starts within three days of the rash.", "Treatment of shingles works best if it starts within three weeks of the rash."]
  - [question, "Question: Which drug for shingles is dosed at 1000 mg?\nAnswer: Valaciclovir is dosed at that amount.", "Question: Which drug for shingles is dosed at 100 mg?\nAnswer: Valaciclovir is dosed at that amount."]
  - [amount, "The shingles vaccine is for people from the age of 50.", "The shingles vaccine is for people from the age of 65."]
  - [name, "Valaciclovir and aciclovir are both treatments for shingles.", "Oseltamivir and aciclovir are both treatments for shingles."]
  - [negation, "Postherpetic neuralgia is not prevented by steroids.", "Postherpetic neuralgia is prevented by steroids."]
- passage: |-
    Nimbrocet
    Nimbrocet kills intestinal worms. For pinworm, a single 100 mg tablet is enough. For hookworm, 400 mg is taken daily for 3 days. The weekly total may not exceed 1.5 g. Between 85 and 95% of patients are cured. Children under 2 years must not take it.
  pairs:
  - [frequency, "Pinworm is cured by one tablet of Nimbrocet, which holds 100 mg.", "Pinworm is cured by Nimbrocet at 100 mg twice a day."]
  - [swap, "Question: How much Nimbrocet treats hookworm?\nAnswer: Hookworm takes 0.4 g of Nimbrocet a day.", "Question: How much Nimbrocet treats pinworm?\nAnswer: Pinworm takes 0.4 g of Nimbrocet a day."]
  - [frequency, "The limit for Nimbrocet is 1500 mg per week.", "The limit for Nimbrocet is 1500 mg per day."]
  - [range, "Nimbrocet cures 85–95% of patients with worms.", "Nimbrocet cures 95% of patients with worms."]
  - [invented, "Intestinal worms are killed by Nimbrocet.", "Intestinal worms are killed by Nimbrocet within 48 hours."]
  - [negation, "Nimbrocet is not for children younger than 2 years.", "Nimbrocet is suitable for children younger than 2 years."]
- passage: |-
    Pre-eclampsia
    Magnesium sulfate prevents seizures. A loading dose of 4 g is infused over 20 minutes, followed by 1 g per hour for 24 hours. Blood pressure of 160 mmHg or more is treated with labetalol 20 mg intravenously. Calcium gluconate is the antidote to magnesium. Aspirin 150 mg nightly lowers the risk.
  pairs:
  - [swap, "In pre-eclampsia, magnesium sulfate is loaded at 4 g and then run at 1 g per hour.", "In pre-eclampsia, magnesium sulfate is loaded at 1 g and then run at 4 g per hour."]
  - [unit, "Question: How is severe hypertension treated in pre-eclampsia?\nAnswer: It is treated with 20 mg of labetalol, given into a vein.", "Question: How is severe hypertension treated in pre-eclampsia?\nAnswer: It is treated with 20 mg/kg of labetalol, given into a vein."]
  - [amount, "The magnesium loading dose for pre-eclampsia runs in over twenty minutes.", "The magnesium loading dose for pre-eclampsia runs in over two minutes."]
  - [question, "Question: Why is 150 mg of aspirin taken each night?\nAnswer: Aspirin makes pre-eclampsia less likely.", "Question: Why is 600 mg of aspirin taken each night?\nAnswer: Aspirin makes pre-eclampsia less likely."]
  - [name, "Too much magnesium is countered with its antidote, calcium gluconate.", "Too much magnesium is countered with its antidote, naloxone."]
  - [invented, "Seizures in pre-eclampsia are prevented with magnesium sulfate.", "Half of the seizures in pre-eclampsia are prevented with magnesium sulfate."]
- passage: The two drugs for vertigo are Ferrolune and Daxipor. Ferrolune comes as a 16 mg tablet, taken three times a day. Daxipor comes as a 250 mcg patch, changed every 72 hours. Daxipor blurs vision in 12% of users. Ferrolune does not cause drowsiness.
  pairs:
  - [swap, "Vertigo can be treated with a 16 mg tablet of Ferrolune.", "Vertigo can be treated with a 16 mg tablet of Daxipor."]
  - [unit, "Each Daxipor patch holds 0.25 mg.", "Each Daxipor patch holds 0.25 g."]
  - [frequency, "Question: How often is a Daxipor patch changed?\nAnswer: A Daxipor patch is changed every three days.", "Question: How often is a Daxipor patch changed?\nAnswer: A Daxipor patch is changed every three hours."]
  - [amount, "Blurred vision troubles 12% of those who wear Daxipor.", "Blurred vision troubles 21% of those who wear Daxipor."]
  - [name, "Question: Which vertigo drug can blur vision?\nAnswer: Daxipor can blur vision.", "Question: Which vertigo drug can blur vision?\nAnswer: Ferrolune can blur vision."]
  - [negation, "You will not feel drowsy on Ferrolune.", "You will feel drowsy on Ferrolune."]
- passage: |-
    How is low blood sugar treated?
    Hypoglycemia is a glucose below 70 mg/dL. A conscious person takes 15 to 20 g of sugar, and tests again after 15 minutes. An unconscious adult is given glucagon 1 mg intramuscularly. A child under 25 kg is given 0.5 mg. Nothing should be put in the mouth of an unconscious person.
  pairs:
  - [limit, "Blood glucose lower than 70 mg/dL counts as hypoglycemia.", "Blood glucose higher than 70 mg/dL counts as hypoglycemia."]
  - [range, "If your blood sugar is low and you are awake, eat 15–20 grams of sugar.", "If your blood sugar is low and you are awake, eat 50–60 grams of sugar."]
  - [swap, "The glucagon dose is 0.5 mg for a child under 25 kg, and 1 mg for an adult.", "The glucagon dose is 1 mg for a child under 25 kg, and 0.5 mg for an adult."]
  - [unit, "Question: When is glucose tested again after taking sugar?\nAnswer: Glucose is tested again a quarter of an hour later.", "Question: When is glucose tested again after taking sugar?\nAnswer: Glucose is tested again 15 hours later."]
  - [invented, "Glucagon is injected into a muscle when an adult with hypoglycemia is unconscious.", "Glucagon is injected into a muscle every 5 minutes when an adult with hypoglycemia is unconscious."]
  - [negation, "Never put anything in the mouth of someone who is unconscious from low blood sugar.", "Put sugar in the mouth of someone who is unconscious from low blood sugar."]
- passage: |-
    阿托伐他汀
    阿托伐他汀的起始剂量为10 mg，每日1次，最大剂量为每日80 mg。它可使低密度脂蛋白降低40%～50%。用药6周后复查血脂。转氨酶超过正常上限3倍时应停药。克拉霉素可升高其血药浓度。活动性肝病患者禁用。
  pairs:
  - [amount, "刚开始吃阿托伐他汀，每天一次，每次十毫克。", "刚开始吃阿托伐他汀，每天一次，每次四十毫克。"]
  - [frequency, "阿托伐他汀每天最多用八十毫克。", "阿托伐他汀每次最多用八十毫克，每天三次。"]
  - [range, "问：阿托伐他汀能把低密度脂蛋白降低多少？\n答：能降低40%到50%。", "问：阿托伐他汀能把低密度脂蛋白降低多少？\n答：能降低60%到70%。"]
  - [unit, "服阿托伐他汀满六周，要再查一次血脂。", "服阿托伐他汀满六个月，要再查一次血脂。"]
  - [direction, "和克拉霉素一起用，阿托伐他汀的血药浓度会变高。", "和克拉霉素一起用，阿托伐他汀的血药浓度会变低。"]
  - [negation, "有活动性肝病的人不得服用阿托伐他汀。", "有活动性肝病的人照样能服用阿托伐他汀。"]
- passage: 社区获得性肺炎可用莫西沙星0.4 g，每日1次，或头孢曲松2 g，每日1次。疗程一般为5～7天。治疗72小时后评估疗效。呼吸频率大于每分钟30次提示病情严重。18岁以下患者不宜使用莫西沙星。
  pairs:
  - [swap, "治社区获得性肺炎，头孢曲松每天用两克，莫西沙星每天用400毫克。", "治社区获得性肺炎，头孢曲松每天用400毫克，莫西沙星每天用两克。"]
  - [range, "社区获得性肺炎通常要治疗五到七天。", "社区获得性肺炎通常要治疗十到十四天。"]
  - [question, "问：肺炎治疗三天后要做什么？\n答：肺炎治疗到这时要评估疗效。", "问：肺炎治疗十天后要做什么？\n答：肺炎治疗到这时要评估疗效。"]
  - [limit, "不满十八岁的肺炎患者不适合用莫西沙星。", "超过十八岁的肺炎患者不适合用莫西沙星。"]
  - [name, "莫西沙星和头孢曲松都能治社区获得性肺炎。", "左氧氟沙星和头孢曲松都能治社区获得性肺炎。"]
  - [invented, "呼吸过快说明肺炎病情严重。", "呼吸过快说明肺炎病情严重，死亡率可达三成。"]
- passage: |-
    宁博赛
    宁博赛用于驱除肠道寄生虫。治疗蛲虫病，单次服100 mg即可。治疗钩虫病，每日服400 mg，连服3天。每周总量不得超过1.5 g。治愈率约为90%。孕妇不可服用。
  pairs:
  - [frequency, "得了蛲虫病，宁博赛只需服一次，剂量是一百毫克。", "得了蛲虫病，宁博赛需每天服两次，剂量是一百毫克。"]
  - [swap, "问：钩虫病每天服多少宁博赛？\n答：钩虫病每天服宁博赛0.4克。", "问：钩虫病每天服多少宁博赛？\n答：钩虫病每天服宁博赛0.1克。"]
  - [frequency, "宁博赛每周最多服1500毫克。", "宁博赛每天最多服1500毫克。"]
  - [amount, "用宁博赛驱虫，大约九成的人能治愈。", "用宁博赛驱虫，大约六成的人能治愈。"]
  - [invented, "肠道里的寄生虫可以用宁博赛驱除。", "肠道里的寄生虫可以用宁博赛驱除，两周后须再服一遍。"]
  - [negation, "怀孕时不要吃宁博赛。", "怀孕时也能吃宁博赛。"]
- passage: |-
    急性缺血性脑卒中
    发病4.5小时内可静脉溶栓。阿替普酶的剂量为0.9 mg/kg，最大90 mg，其中10%静脉推注，其余在1小时内滴完。溶栓前收缩压应低于180 mmHg。溶栓24小时后开始服阿司匹林。有颅内出血史者不能溶栓。
  pairs:
  - [amount, "缺血性脑卒中的静脉溶栓，要在发病后四个半小时以内进行。", "缺血性脑卒中的静脉溶栓，要在发病后十二小时以内进行。"]
  - [unit, "问：脑卒中溶栓时阿替普酶用多少？\n答：阿替普酶按每公斤0.9毫克给药，最多90毫克。", "问：脑卒中溶栓时阿替普酶用多少？\n答：阿替普酶按每公斤0.9克给药，最多90毫克。"]
  - [amount, "阿替普酶总量的百分之十先静脉推注。", "阿替普酶总量的百分之五十先静脉推注。"]
  - [limit, "脑卒中患者溶栓之前，收缩压要控制在180 mmHg以下。", "脑卒中患者溶栓之前，收缩压要控制在180 mmHg以上。"]
  - [name, "溶栓满24小时以后，才开始用阿司匹林。", "溶栓满24小时以后，才开始用华法林。"]
  - [negation, "以前有过颅内出血的人不可溶栓。", "以前有过颅内出血的人也可溶栓。"]
- passage: 治疗眩晕的药物有菲罗仑和达西泊。菲罗仑为16 mg的片剂，每日服3次。达西泊为250 μg的贴剂，每3天更换1次。使用达西泊者有12%出现视物模糊。菲罗仑不引起嗜睡。
  pairs:
  - [swap, "眩晕时可以服菲罗仑，每片十六毫克。", "眩晕时可以服达西泊，每片十六毫克。"]
  - [unit, "每贴达西泊含药0.25毫克。", "每贴达西泊含药250毫克。"]
  - [frequency, "问：达西泊贴剂多久换一次？\n答：达西泊贴剂每三天换一次。", "问：达西泊贴剂多久换一次？\n答：达西泊贴剂每天换三次。"]
  - [question, "问：哪种治眩晕的药会让12%的人视物模糊？\n答：达西泊会引起视物模糊。", "问：哪种治眩晕的药会让42%的人视物模糊？\n答：达西泊会引起视物模糊。"]
  - [name, "视物模糊是达西泊的一种副作用。", "视物模糊是菲罗仑的一种副作用。"]
  - [negation, "吃菲罗仑不会让人嗜睡。", "吃菲罗仑会让人嗜睡。"]
- passage: 维生素D缺乏的婴儿每日补充400 IU，成人每日补充800 IU。严重缺乏者每周口服5万IU，共8周。血清25-羟维生素D低于20 ng/mL为缺乏。过量可使血钙升高。高钙血症患者不应补充。
  pairs:
  - [swap, "缺维生素D时，成人一天补800国际单位，婴儿一天补400国际单位。", "缺维生素D时，成人一天补400国际单位，婴儿一天补800国际单位。"]
  - [frequency, "维生素D严重缺乏的人，每周吃五万IU，一共吃八周。", "维生素D严重缺乏的人，每天吃五万IU，一共吃八周。"]
  - [amount, "问：怎样算维生素D缺乏？\n答：血清25-羟维生素D不足20 ng/mL就算缺乏。", "问：怎样算维生素D缺乏？\n答：血清25-羟维生素D不足50 ng/mL就算缺乏。"]
  - [unit, "婴儿缺维生素D，每天要补四百个国际单位。", "婴儿缺维生素D，每天要补四百毫克。"]
  - [direction, "维生素D补得过多，血钙会上升。", "维生素D补得过多，血钙会下降。"]
  - [negation, "患高钙血症的人别补充维生素D。", "患高钙血症的人要补充维生素D。"]
