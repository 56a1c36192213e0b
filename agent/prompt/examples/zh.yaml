# Model-written. A small model takes the form of its answer from these, not from the instruction.
sentence:
  instruction: 简要回答
  examples:
    - &scurvy
      question: 坏血病缺什么？
      search: 坏血病缺什么
      passages: [坏血病由缺乏维生素C引起。, 佝偻病多见于儿童。]
      thought: 坏血病是缺乏维生素C所致。
      answer: 坏血病缺乏维生素C[1]。

phrase:
  instruction: 只写答案，用几个字
  examples:
    - {<<: *scurvy, answer: 维生素C}
    - question: 青霉素的发现者在哪座城市工作？
      search: 青霉素的发现者
      passages: [青霉素由弗莱明发现。, 弗莱明长期在伦敦工作。]
      second_search: 弗莱明的工作地点
      thought: 弗莱明发现了青霉素。他在伦敦工作。
      answer: 伦敦

list:
  instruction: 只列出所问的各项，用顿号隔开
  examples:
    - &soluble
      question: 哪些维生素是脂溶性的？
      search: 脂溶性维生素
      passages: [维生素A、D、E、K溶于脂肪，维生素C溶于水。]
      thought: 维生素A、D、E、K溶于脂肪。
      answer: 维生素A、维生素D、维生素E、维生素K

yes_no:
  instruction: 只回答“是”或“否”
  examples:
    - &opioid
      question: 布洛芬是阿片类药物吗？
      search: 布洛芬的类别
      passages: [布洛芬是非甾体抗炎药。]
      thought: 布洛芬是抗炎药，不属于阿片类。
      answer: 否
    - &virus
      question: 麻疹由病毒引起吗？
      search: 麻疹的病因
      passages: [麻疹是病毒性传染病。]
      thought: 麻疹的病原体是病毒。
      answer: 是

yes_no_maybe:
  instruction: 只回答“是”“否”或“不确定”
  examples:
    - *opioid
    - question: 补锌能缩短感冒吗？
      search: 锌 感冒病程
      passages: [有的试验发现补锌有效，有的则未见效果。]
      thought: 各试验结果不一致。
      answer: 不确定
    - *virus

option:
  instruction: 只写唯一正确选项的字母
  examples:
    - {<<: *scurvy, question: "坏血病缺乏\nA. 维生素K\nB. 维生素C\nC. 叶酸", answer: B}
    - question: "分泌胰岛素的器官是\nA. 肝\nB. 肾\nC. 胰腺"
      search: 分泌胰岛素的器官
      passages: [胰岛素由胰腺分泌。]
      thought: 胰腺分泌胰岛素。
      answer: C

options:
  instruction: 只写全部正确选项的字母
  examples:
    - {<<: *soluble, question: "脂溶性维生素有\nA. 维生素D\nB. 维生素C\nC. 维生素A\nD. 维生素K", answer: ACD}

text:
  instruction: 完整回答，并说明依据
  examples:
    - <<: *scurvy
      question: 患者牙龈出血，长期不吃蔬果。简述诊断及依据。
      search: 牙龈出血 不吃蔬果
      answer: 诊断：坏血病。依据：长期不吃蔬果，缺乏维生素C，并有牙龈出血。
