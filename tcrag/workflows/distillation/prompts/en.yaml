# Model-written. The target writes a question on a passage of the corpus, a line at a time.
request: |
  {{ passage }}

  A doctor or a nurse on the ward has not read the text above. Write what they would type into a medical reference tool, where the text has the answer. {{ kind }} Name the drug or the condition, end the question with a question mark, and never mention the text.
  {% if situation == "patient" %}
  First give one line of facts about their patient, such as age, weight, test results and medicines. The question is about that patient.
  {% elif situation == "follow_up" %}
  First give an earlier question on the same subject, and its answer in one sentence. The follow-up is short, and leans on them in place of naming the subject again.
  {% endif %}
  Reply with these lines only: {{ labels | join(" ") }}

sentence: The answer is one or two sentences, such as a dose or the next step.
text: The question asks how or why.
phrase: The answer is a few words, such as a name or a figure.
list: The answer is several items.
yes_no: The answer is yes or no.
yes_no_maybe: The question asks whether the evidence bears something out.
option: It has four options, of which one is right.
options: It has four options, of which two or more are right.

patient: "Patient:"
question: "Question:"
answer: "Answer:"
follow_up: "Follow-up:"
