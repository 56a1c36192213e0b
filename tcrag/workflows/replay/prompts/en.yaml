# Model-written. These are the parts of the prompts that the base model replies to for the replay.
# A task gets two topics (`topic` and `other`) and three numbers (`few`, `small` and `large`).
system:
  - You are a helpful assistant.
  - You are a patient teacher, and you use plain words.
  - You are a careful medical assistant. Say so when you are not sure.
  - You answer briefly and to the point.
  - You are an editor who values clear writing.
  - Follow the user's instructions on format exactly.
  - You write for readers with no training in the subject.
  - You assist professionals, and may use the terms of their field.

brief:
  - Answer in one sentence.
  - Answer in two sentences at most.
  - Use fewer than 40 words.
  - Be very brief.
  - Keep it to three short lines.
  - Give a short answer, with no introduction.

constraints:
  - Reply with a numbered list.
  - Use bullet points, one line each.
  - Reply as a JSON object, and nothing else.
  - Put the answer in a Markdown table.
  - Write exactly two paragraphs.
  - Begin with the words "In short".
  - End with a question to the reader.
  - Write for a child of ten.
  - Use a formal tone.
  - Do not use any commas.
  - Give it a title in capital letters.
  - Include one everyday example.
  - Start each line with a label and a colon.
  - Reply in Chinese.

follow_ups:
  - Make that shorter.
  - Say that again in simpler words.
  - Which point matters most, and why?
  - Turn that into a list.
  - Give me an example.
  - Is there anything in that which you are unsure of?
  - Translate that into Chinese.
  - Now sum it up in one sentence.

general:
  tasks:
    - Explain {{ topic }} to a beginner.
    - What should everyone know about {{ topic }}?
    - Give {{ few }} facts about {{ topic }}.
    - What do people often get wrong about {{ topic }}?
    - Write a short poem about {{ topic }}.
    - Write a very short story that involves {{ topic }} and {{ other }}.
    - Write {{ few }} quiz questions on {{ topic }}, with their answers.
    - Draft an email that invites a colleague to a talk on {{ topic }}.
    - I have {{ small }} days to learn about {{ topic }}. Make me a plan.
    - Suggest {{ few }} titles for an article on {{ topic }}.
    - Does {{ topic }} have anything in common with {{ other }}?
    - Write a short dialogue in which a student asks a teacher about {{ topic }}.
    - Why does {{ topic }} matter?
    - Outline a talk of {{ small }} minutes on {{ topic }}.
    - Define {{ few }} terms that are used in connection with {{ topic }}.
    - How has our view of {{ topic }} changed over time?
  topics: [photosynthesis, the water cycle, volcanism, the Silk Road, the Roman Empire, chess,
    jazz, photography, compound interest, recycling, solar power, machine learning, cryptography,
    the internet, database design, version control, probability, geometry, gravity, electricity,
    bird migration, beekeeping, gardening, tea growing, fermentation, cycling, swimming, football,
    mountaineering, map reading, public speaking, time management, budgeting, negotiation,
    copyright, democracy, the printing press, the Industrial Revolution, calligraphy, opera,
    film editing, architecture, bridge building, rail travel, weather forecasting, ocean life,
    space flight, language learning, translation, Greek myth, moral philosophy, archaeology,
    pottery, carpentry, online privacy, remote work, world trade, evolution, the periodic table,
    city planning]

medical:
  tasks:
    - What is {{ topic }}?
    - What are the usual signs of {{ topic }}?
    - How is {{ topic }} diagnosed?
    - What are the main causes of {{ topic }}, and who is at risk?
    - Explain {{ topic }} to a patient who has just been told that they have it.
    - When should someone with {{ topic }} seek urgent care?
    - List {{ few }} questions to ask a patient who may have {{ topic }}.
    - What are the aims of treatment in {{ topic }}?
    - Can {{ topic }} be prevented?
    - Write {{ few }} revision points on {{ topic }} for a medical student.
    - A friend was told they have {{ topic }}. What should they ask their doctor?
    - What complications can follow {{ topic }}?
    - What should a nurse watch for in a patient with {{ topic }}?
    - Which other conditions can be mistaken for {{ topic }}?
    - What should be kept in mind when a patient has both {{ topic }} and {{ other }}?
    - Write the opening of a patient leaflet on {{ topic }}.
  topics: [asthma, type 2 diabetes, hypertension, heart failure, atrial fibrillation, angina,
    stroke, migraine, epilepsy, Parkinson's disease, dementia, depression, insomnia, pneumonia,
    tuberculosis, influenza, COPD, sleep apnoea, pulmonary embolism, iron deficiency, leukaemia,
    lymphoma, breast cancer, lung cancer, bowel cancer, cirrhosis, hepatitis B, pancreatitis,
    appendicitis, a peptic ulcer, coeliac disease, Crohn's disease, chronic kidney disease,
    a kidney stone, cystitis, gout, osteoporosis, osteoarthritis, rheumatoid arthritis, lupus,
    low back pain, a hip fracture, eczema, psoriasis, shingles, cellulitis, sepsis, malaria, HIV,
    measles, hypothyroidism, obesity, pre-eclampsia, endometriosis, glaucoma, a cataract,
    otitis media, dehydration, heat stroke, a food allergy]

reasoning:
  tasks:
    - A shop has {{ large }} {{ topic }} and sells {{ small }}. How many are left?
    - There are {{ few }} boxes with {{ small }} {{ topic }} each. How many are there in all?
    - Share {{ large }} {{ topic }} equally among {{ few }} people. How many are left over?
    - Of {{ large }} {{ topic }}, {{ small }} are broken. About what percentage is that?
    - Which is more, {{ large }} {{ topic }} or {{ small }} crates of {{ few }} {{ topic }}?
    - Write a Python function that sorts a list of {{ topic }} by price.
    - Write an SQL query for the {{ few }} cheapest rows of a table named {{ topic }}.
    - 'Put this order into JSON: {{ small }} {{ topic }} and {{ few }} {{ other }}.'
    - 'Correct the grammar: "She have buyed {{ few }} {{ topic }} and no {{ other }} yesterday."'
    - 'Is this review positive or negative? "{{ few }} of the {{ small }} {{ topic }} were faulty."'
    - All {{ topic }} here are new, and no {{ other }} are. Is an old item one of the {{ topic }}?
    - 'Rewrite this politely: "Send me {{ small }} {{ topic }} within {{ few }} days."'
  topics: [pencils, lamps, chairs, bottles, notebooks, umbrellas, plates, clocks, baskets, candles,
    bicycles, mirrors, kettles, ladders, radios, vases]

passage:
  - "Summarise this text in one sentence.\n\n{{ passage }}"
  - "{{ passage }}\n\nList the main points of the text above."
  - "Give this text a title of at most eight words.\n\n{{ passage }}"
  - "{{ passage }}\n\nWhat is this about? Answer in a few words."
  - "Rewrite this for a reader with no training. Keep every number as it is.\n\n{{ passage }}"
  - "{{ passage }}\n\nCopy out the one sentence that matters most."
  - "List the technical terms in this text, separated by commas.\n\n{{ passage }}"
  - "{{ passage }}\n\nGive a JSON object with the keys \"subject\" and \"keywords\" for this text."
  - "Write two questions that this text answers, with their answers.\n\n{{ passage }}"
  - "{{ passage }}\n\nDoes the text give a dose? Answer yes or no, and quote it if it does."
  - "{{ passage }}\n\nName one thing that a reader might want to know, and that the text leaves out."
  - "Who is this text written for? Give your reason in one sentence.\n\n{{ passage }}"
  - "Put the facts of this text into a table of two columns.\n\n{{ passage }}"
  - "Translate the first sentence into Chinese.\n\n{{ passage }}"

# The agent is then asked these questions. Each suits one form of answer.
question:
  sentence: "{{ passage }}\n\nWrite one short question that this text answers. Name its subject, and write nothing but the question."
  text: "{{ passage }}\n\nWrite one how or why question that this text answers. Name its subject, and write nothing but the question."
  phrase: "{{ passage }}\n\nWrite one question that this text answers in a few words. Name its subject, and write nothing but the question."
  list: "{{ passage }}\n\nWrite one question that this text answers with several items. Name its subject, and write nothing but the question."
  yes_no: "{{ passage }}\n\nWrite one yes-or-no question that this text answers. Name its subject, and write nothing but the question."
