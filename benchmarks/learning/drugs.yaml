# Model-written. The drugs are invented, and a seed deals their values out at random, so none of
# this is medical fact. Settings are tuned on the `tuning` drugs and wordings, and figures are
# reported on the `report` ones. No question's wording is in a label or a rewrite.
names:
  tuning: [Brovatine, Calmerix, Dunexol, Elvoprad, Fantrelle, Gorvamab, Hestolin, Ibrunex,
    Jorvastat, Kelmarin, Lutravex, Mordafen]
  report: [Norquel, Ostravin, Prundelix, Quilmavar, Rendoxal, Stulvane, Trebonix, Ulvexin,
    Vorbatil, Wistrazol, Yestrane, Zelmoque]

facts:
  use:
    values: [gout, asthma, migraine, psoriasis, epilepsy, glaucoma, malaria, insomnia,
      osteoporosis, angina, acne, tuberculosis]
    label: "{drug} is indicated for the treatment of {value}."
    paraphrases:
      - "Doctors prescribe {drug} for {value}."
      - "{drug} is a medicine for {value}."
      - "The condition that {drug} treats is {value}."
      - "Patients take {drug} because they have {value}."
      - "{drug} is used against {value}."
      - "The approved use of {drug} is {value}."
    answered:
      - ["What does {drug} treat?", "{drug} treats {value}."]
      - ["What is {drug} for?", "It is for {value}."]
      - ["Which illness is {drug} given for?", "{Value}."]
      - ["Why would someone take {drug}?", "To treat {value}."]
    tuning:
      - "Name the disease that responds to {drug}."
      - "A pharmacist dispenses {drug}. What is the likely diagnosis?"
    report:
      - "For which disorder would a clinician choose {drug}?"
      - "My uncle was started on {drug}. What is he probably suffering from?"
      - "Tell me the ailment that {drug} relieves."
      - "Our clinic stocks {drug}. Which diagnosis justifies ordering it?"

  dose:
    values: [2 mg, 5 mg, 8 mg, 15 mg, 30 mg, 45 mg, 60 mg, 75 mg, 120 mg, 250 mg, 400 mg, 900 mg]
    label: "The recommended dose of {drug} is {value}."
    paraphrases:
      - "Adults take {drug} at a dose of {value}."
      - "{drug} is dosed at {value}."
      - "The usual amount of {drug} is {value}."
      - "A standard dose of {drug} contains {value}."
      - "Give {drug} as {value}."
      - "For {drug}, the right dose is {value}."
    answered:
      - ["What is the dose of {drug}?", "The dose of {drug} is {value}."]
      - ["How much {drug} is taken?", "Take {value}."]
      - ["What dose is usual for {drug}?", "{Value}."]
      - ["How is {drug} dosed?", "At {value}."]
    tuning:
      - "State the quantity of {drug} to administer."
      - "I am writing an order for {drug}. Which strength do I put?"
    report:
      - "How many milligrams of {drug} should a patient receive?"
      - "A nurse is preparing {drug}. What dosage belongs on the chart?"
      - "Tell me the size of one {drug} tablet that an adult swallows."
      - "Our clinic stocks {drug}. At what milligram level do we prescribe it?"

  side_effect:
    values: [hair loss, dry cough, blurred vision, ankle swelling, nosebleeds, hiccups, tremor,
      constipation, weight gain, drowsiness, tinnitus, mouth ulcers]
    label: "The most common adverse reaction to {drug} is {value}."
    paraphrases:
      - "{drug} often causes {value}."
      - "The main side effect of {drug} is {value}."
      - "People on {drug} frequently report {value}."
      - "Taking {drug} can lead to {value}."
      - "Warn patients that {drug} may bring on {value}."
      - "A typical unwanted effect of {drug} is {value}."
    answered:
      - ["What side effect does {drug} have?", "{drug} causes {value}."]
      - ["What can {drug} cause?", "It can cause {value}."]
      - ["Which adverse effect is typical of {drug}?", "{Value}."]
      - ["What do people on {drug} report?", "They report {value}."]
    tuning:
      - "Name the chief drawback of therapy with {drug}."
      - "A man feels unwell since beginning {drug}. Which symptom do you expect?"
    report:
      - "Which complaint is most likely to be blamed on {drug}?"
      - "My sister has just begun {drug}. What harm should she watch out for?"
      - "Tell me the problem that {drug} tends to produce."
      - "Our clinic stocks {drug}. Which toxicity do its users come back with?"

  avoid:
    values: [grapefruit, milk, alcohol, coffee, liquorice, cheese, spinach, garlic, bananas,
      green tea, soy, chocolate]
    label: "{drug} must not be taken together with {value}."
    paraphrases:
      - "While on {drug}, avoid {value}."
      - "{drug} interacts with {value}."
      - "Do not combine {drug} with {value}."
      - "Anyone who takes {drug} should stay away from {value}."
      - "The food or drink to avoid with {drug} is {value}."
      - "It is unsafe to mix {drug} and {value}."
    answered:
      - ["What should be avoided with {drug}?", "With {drug}, avoid {value}."]
      - ["What does {drug} interact with?", "It interacts with {value}."]
      - ["Which food or drink is unsafe with {drug}?", "{Value}."]
      - ["What must not be combined with {drug}?", "Do not combine it with {value}."]
    tuning:
      - "Name the item of diet that clashes with {drug}."
      - "A dietitian sees a man on {drug}. What does she strike from his menu?"
    report:
      - "Which thing has to be left out of meals during a course of {drug}?"
      - "I was handed a box of {drug} today. What can I no longer consume?"
      - "Tell me the foodstuff or beverage that {drug} rules out."
      - "Our clinic stocks {drug}. What do we ask its users to stop eating or drinking?"

  monitor:
    values: [potassium, platelets, bilirubin, creatinine, calcium, glucose, sodium, magnesium,
      cholesterol, ferritin, albumin, troponin]
    label: "During treatment with {drug}, monitor the blood level of {value}."
    paraphrases:
      - "{drug} calls for regular checks of {value}."
      - "With {drug}, the laboratory should measure {value}."
      - "The blood test needed for {drug} is {value}."
      - "Patients on {drug} have blood tests for {value}."
      - "When giving {drug}, keep an eye on {value}."
      - "{drug} requires monitoring of {value}."
    answered:
      - ["What is monitored with {drug}?", "With {drug}, monitor {value}."]
      - ["Which blood test does {drug} need?", "It needs a test of {value}."]
      - ["What level is checked in people on {drug}?", "{Value}."]
      - ["What does the laboratory measure for {drug}?", "It measures {value}."]
    tuning:
      - "Name the analyte to track under {drug}."
      - "A woman on {drug} comes for review. Which result do you look up?"
    report:
      - "Which lab value has to be followed throughout a course of {drug}?"
      - "I am drawing a sample from someone using {drug}. What do I request?"
      - "Tell me the serum marker to recheck under {drug}."
      - "Our clinic stocks {drug}. Which assay do we repeat for its users?"
