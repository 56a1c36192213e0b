# Model-written. The export gate's general set, on anything but medicine, and its chat prompts.
general:
  - >-
    The ferry left twenty minutes late because a delivery van had stalled on the ramp. Most of the
    passengers stayed inside with their coffee, but two children stood at the rail the whole way
    and counted the buoys. By the time the island came into view, the fog had lifted.
  - >-
    A hash table stores each value at a position computed from its key. When two keys give the
    same position, the table either keeps a short list there or looks for the next free slot. As
    it fills up, such collisions become common, so it is copied into a larger array.
  - >-
    When a central bank raises its interest rate, loans become more expensive and households tend
    to put off large purchases. Firms then sell less and find it harder to raise their prices. The
    effect on inflation usually takes more than a year to appear.
  - >-
    To make the dough, mix the flour with the salt, then add the water a little at a time. Knead it
    for ten minutes, cover the bowl, and leave it somewhere warm until it has doubled in size. Bake
    the loaf until it sounds hollow when you tap the bottom.
  - >-
    A train travels 180 kilometres in two hours, and then 120 kilometres in three. Its average speed
    is the whole distance divided by the whole time, which is 300 divided by 5, or 60 kilometres an
    hour. That is less than the mean of the two speeds.
  - >-
    Thank you for your letter of last week. We are sorry that the table arrived with a broken leg.
    A new one will be sent on Monday at no cost to you, and the driver will take the damaged one
    away. Please let us know if another day would suit you better.
  - 周末下了一场小雨，街上的人比平时少。我们在河边的书店坐了一下午，天黑以后才慢慢走回家。
  - 地球绕太阳公转一周大约需要一年。由于地轴是倾斜的，各地得到的阳光随时间变化，于是有了四季。
  - 会议改到星期三上午九点举行，请各部门提前准备好本季度的工作总结，并把材料发给办公室。
  - 先把西红柿切成小块，再把鸡蛋打散。锅里放油，炒好鸡蛋后加入西红柿，最后放一点盐就可以了。
chat:
  - What is the capital of Italy?
  - What is 7 plus 5?
  - Say hello.
  - Which planet is the largest? Answer in one word.
  - How many days are in a week?
  - Translate "thank you" into French.
  - What is the opposite of cold?
  - Who wrote Hamlet? Give only the name.
  - Which organ pumps blood? Answer in one word.
  - How many chambers does the human heart have?
  - Is insulin a hormone? Answer yes or no.
  - What does MRI stand for?
  - 你好！
  - 中国的首都是哪里？
  - 一年有几个月？只回答数字。
  - 人用哪个器官呼吸？只回答一个词。
  # A check of version 1 asked the 16 above, which must stay the first. With 48, the least fall that
  # is beyond the noise (8 replies) is also the least that is beyond the default tolerance.
  - What colour is a ripe banana?
  - How many legs does a spider have?
  - What is 9 times 3?
  - Name one ocean.
  - Which month comes after March?
  - Give the plural of "mouse".
  - Which organ makes bile? Answer in one word.
  - What does ECG stand for?
  - Is the femur a bone? Answer yes or no.
  - How many lungs does a person have?
  - Which vitamin does sunlight help the skin to make?
  - Thank you, that is all.
  - 一周有几天？
  - 三加四等于几？
  - “大”的反义词是什么？
  - 太阳从哪边升起？
  - 日本的首都是哪里？
  - 一小时有多少分钟？
  - 雪是什么颜色的？
  - 把“cat”译成中文。
  - 春天之后是什么季节？
  - 请说出一种水果。
  - 水在多少度结冰？
  - 谢谢，再见！
  - 人有几个肾？只回答数字。
  - 胰岛素由哪个器官分泌？
  - 青霉素是抗生素吗？只回答是或否。
  - 血液是什么颜色的？
  - CT的中文全称是什么？
  - 成人有多少块骨头？只回答数字。
  - 体温用什么测量？只回答一个词。
  - 人用哪个器官听声音？
# The model card shows the replies to these, before and after. No figure counts them.
shown:
  - What is the first-line drug for type 2 diabetes, and when must it be avoided? Answer briefly.
  - A patient on warfarin asks for a painkiller. What do you advise? Answer briefly.
  - 高血压的诊断标准是什么？请简要回答。
  - 过敏性休克首选什么药？请简要回答。
