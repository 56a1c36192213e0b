# Model-written. Every drug is invented, and so is every fact: no model can know them.
# A case fills a drug and a number into one kind of fact. The number lies within `numbers`.
en:
  drugs: [
    Quorvatine, Belmoxaril, Tazopreden, Nurelizumab, Ostrafenac, Viludexan, Hapromide, Jexotinib,
    Caldrovex, Wemprazole, Lorquetide, Sivandrol, Ekrafloxin, Pelzoturin, Yandoprost, Gruvelamin,
  ]
  facts:
    - question: What is the usual daily dose of {drug}?
      search: "{drug} daily dose"
      passage: The usual dose of {drug} is {number} mg a day.
      numbers: [110, 480]
    - question: What is the half-life of {drug}?
      search: "{drug} half-life"
      passage: "{drug} has a half-life of {number} hours."
      numbers: [13, 59]
    - question: For how long is {drug} taken?
      search: "{drug} length of treatment"
      passage: A course of {drug} lasts {number} days.
      numbers: [13, 45]
    - question: Below which eGFR should {drug} be stopped?
      search: "{drug} eGFR limit"
      passage: Stop {drug} if the eGFR falls below {number}.
      numbers: [15, 55]
    - question: From what age may {drug} be given?
      search: "{drug} minimum age"
      passage: "{drug} may be given from the age of {number} years."
      numbers: [13, 25]
    - question: How slowly must {drug} be infused?
      search: "{drug} infusion time"
      passage: Infuse {drug} over {number} minutes.
      numbers: [20, 95]
    - question: How many patients on {drug} get a rash?
      search: "{drug} rash frequency"
      passage: A rash occurs in {number}% of patients on {drug}.
      numbers: [13, 39]
    - question: How long before surgery is {drug} withheld?
      search: "{drug} before surgery"
      passage: Withhold {drug} for {number} hours before surgery.
      numbers: [18, 96]
zh:
  drugs: [
    安洛维平, 贝托沙林, 达莫西兰, 非卡立定, 格瑞他明, 海普罗新, 卡维多宁, 利马索平,
    美库拉定, 那布西林, 普拉克生, 曲米安特, 司洛巴明, 特立文定, 西多拉新, 依马可林,
  ]
  facts:
    - question: "{drug}每天用多少？"
      search: "{drug} 日剂量"
      passage: "{drug}每天用{number}毫克。"
      numbers: [110, 480]
    - question: "{drug}的半衰期是多久？"
      search: "{drug} 半衰期"
      passage: "{drug}的半衰期为{number}小时。"
      numbers: [13, 59]
    - question: "{drug}要连用多少天？"
      search: "{drug} 疗程"
      passage: "{drug}要连用{number}天。"
      numbers: [13, 45]
    - question: eGFR低于多少时停用{drug}？
      search: "{drug} eGFR"
      passage: eGFR低于{number}时停用{drug}。
      numbers: [15, 55]
    - question: 多大年龄可以用{drug}？
      search: "{drug} 年龄"
      passage: "{drug}可用于{number}岁以上的人。"
      numbers: [13, 25]
    - question: "{drug}要输注多久？"
      search: "{drug} 输注时间"
      passage: "{drug}要输注{number}分钟。"
      numbers: [20, 95]
    - question: 用{drug}的人有多少出皮疹？
      search: "{drug} 皮疹"
      passage: 用{drug}的人有{number}%出皮疹。
      numbers: [13, 39]
    - question: 手术前多久停用{drug}？
      search: "{drug} 术前停药"
      passage: 手术前{number}小时停用{drug}。
      numbers: [18, 96]
