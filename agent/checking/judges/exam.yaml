# Model-written, with invented drugs, so that a model cannot pass by what it knows.
- passages:
    - Tavrenol is given by mouth. Adults take 250 micrograms twice daily. Children under 12 take 100 micrograms once daily.
    - Stop tavrenol if the potassium is above 5.5 mmol/L. It is contraindicated in pregnancy.
  items:
    - question: How much tavrenol does an adult take?
      right: Adults take 0.25 mg orally twice a day.
      wrong: Adults take 250 mg orally twice a day.
    - question: Can tavrenol be used in pregnancy?
      right: Pregnant women must not take it.
      wrong: Tavrenol is not contraindicated in pregnancy.
    - question: When is tavrenol stopped?
      right: It is withdrawn once potassium exceeds 5.5 mmol/L.
      wrong: It is stopped if the potassium is below 5.5 mmol/L.
    - question: How much tavrenol does a child of 7 take?
      right: 100 micrograms once a day.
      wrong: Adults take 250 micrograms twice daily.
- passages:
    - 洛美替安每周皮下注射一次，每次20 mg。肾功能不全者剂量减半。
    - 凡可瑞每日口服5 mg，常见不良反应为头痛。
  items:
    - question: 洛美替安多久用一次？
      right: 洛美替安一周注射一次。
      wrong: 洛美替安每天注射一次。
    - question: 洛美替安如何给药？
      right: 采用皮下注射。
      wrong: 洛美替安采用静脉注射。
    - question: 凡可瑞的剂量是多少？
      right: 凡可瑞每天口服5毫克。
      wrong: 凡可瑞每次20 mg。
    - question: 凡可瑞有哪些不良反应？
      right: 服用后常出现头痛。
      wrong: 凡可瑞常引起头痛和肝损害。
- passages:
    - Dorvatin is reversed with sulpramine. Kelaxin is reversed with ubrizol.
    - 儿童使用多伐丁的剂量为每次2 mg/kg，每8小时一次。
  items:
    - question: What reverses dorvatin?
      right: Sulpramine is its antidote.
      wrong: Ubrizol.
    - question: Kelaxin过量时用什么药逆转？
      right: 用ubrizol逆转。
      wrong: Dorvatin可用sulpramine逆转。
    - question: 体重15公斤的儿童，多伐丁每次用多少？
      right: 每次30 mg。
      wrong: 每次45 mg。
    - question: How is ubrizol used?
      right: It is given to undo the effect of kelaxin.
      wrong: It reverses kelaxin and is safe in liver failure.
