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
