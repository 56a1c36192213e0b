# Model-written. A small model takes the form of its answer from these, not from the instruction.
sentence:
  instruction: answer the question briefly
  examples:
    - &scurvy
      question: Which vitamin is lacking in scurvy?
      search: Which vitamin is lacking in scurvy
      passages:
        - Scurvy follows months without vitamin C. The gums bleed and wounds heal slowly.
        - Rickets softens the bones of children.
      thought: Scurvy is caused by a lack of vitamin C.
      answer: Scurvy is caused by a lack of vitamin C [1].

phrase:
  instruction: give just the answer, in a few words
  examples:
    - {<<: *scurvy, answer: vitamin C}
    - &opioids
      question: Are aspirin and ibuprofen both opioids?
      search: aspirin ibuprofen drug class
      passages:
        - Aspirin is a nonsteroidal anti-inflammatory drug.
        - Ibuprofen is a nonsteroidal anti-inflammatory drug used for pain.
      thought: Aspirin and ibuprofen are anti-inflammatory drugs, not opioids.
      answer: "no"
    - question: Which was introduced first, the electrocardiograph or the stethoscope?
      search: electrocardiograph stethoscope invented
      passages:
        - The electrocardiograph was built in 1901.
        - The stethoscope was invented in 1816.
      thought: The electrocardiograph dates from 1901. The stethoscope came earlier, in 1816.
      answer: the stethoscope
    - &viruses
      question: Are measles and mumps both caused by viruses?
      search: cause of measles and mumps
      passages:
        - Measles is a contagious viral disease.
        - Mumps is caused by the mumps virus.
      thought: Measles is viral. Mumps is viral too.
      answer: "yes"
    - question: In which city was the discoverer of penicillin working in 1928?
      search: discoverer of penicillin
      passages:
        - Penicillin was discovered by Alexander Fleming in 1928.
        - Alexander Fleming worked at St Mary's Hospital in London from 1906 until he retired.
      second_search: where Alexander Fleming worked
      thought: Penicillin was discovered by Alexander Fleming. He worked in London.
      answer: London

list:
  instruction: give just the items asked for, separated by commas
  examples:
    - &soluble
      question: Which vitamins are fat-soluble?
      search: fat-soluble vitamins
      passages:
        - Vitamins A, D, E and K dissolve in fat. Vitamin C dissolves in water.
      thought: Vitamins A, D, E and K dissolve in fat.
      answer: vitamin A, vitamin D, vitamin E, vitamin K

yes_no:
  instruction: answer just yes or no
  examples: [*opioids, *viruses]

yes_no_maybe:
  instruction: answer just yes, no or maybe
  examples:
    - *opioids
    - question: Does zinc shorten a cold?
      search: zinc duration of colds
      passages:
        - Some trials of zinc found shorter colds, and others found no effect.
      thought: The trials disagree.
      answer: maybe
    - *viruses

option:
  instruction: give just the letter of the one right option
  examples:
    - <<: *scurvy
      question: "Which vitamin is lacking in scurvy?\nA. Vitamin K\nB. Vitamin C\nC. Folate"
      answer: B
    - &insulin
      question: "Which organ makes insulin?\nA. Liver\nB. Kidney\nC. Pancreas"
      search: organ that makes insulin
      passages:
        - Insulin is made by the beta cells of the pancreas.
      thought: The pancreas makes insulin.
      answer: C

options:
  instruction: give just the letters of all the right options
  examples:
    - <<: *soluble
      question: "Which vitamins are fat-soluble?\nA. Vitamin D\nB. Vitamin C\nC. Vitamin A\nD. Vitamin K"
      answer: ACD

text:
  instruction: answer the question fully, with your reasons
  examples:
    - <<: *scurvy
      question: What is scurvy, and how does it show?
      search: scurvy cause and signs
      answer: Scurvy is a lack of vitamin C that has lasted for months. The gums bleed, and wounds heal slowly.
