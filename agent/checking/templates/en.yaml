# Why a claim is not supported.
other_figure: The sources give another figure than "{{ figure }}".
no_such_figure: The figure "{{ figure }}" is not in the sources, and does not follow from them.
other_direction: The sources set the opposite limit at "{{ figure }}".
other_change: The sources differ on whether the change is by "{{ figure }}" or to it.
other_schedule: The sources give "{{ figure }}" for another frequency or period.
other_subject: The sources give "{{ figure }}" for another drug, route or group of patients.
over_the_limit: The computed dose "{{ figure }}" is over the maximum in the sources.
other_edition: The passages that say this are not of "{{ edition }}".
other_branch: The sources say this for another age, weight or kidney function than the patient's.
told_allergy: An allergy that was named in this conversation rules out "{{ figure }}".
allergic: An allergy on record rules out "{{ figure }}".
wrong_order: The chart has "{{ figure }}", but the sources give that dose for another frequency or period.
chart_differs: The patient's record or a tool's result differs on "{{ figure }}".
not_charted: The figure "{{ figure }}" is not in the patient's record or in a tool's result.
no_such_allergy: No allergy to "{{ figure }}" is on record.
contradicted_in_records: The patient's record says otherwise.
not_found_in_records: The patient's record does not say this.
unfounded_argument: '{{ tool }} was called with {{ argument }}, which is not in the question or the evidence.'
contradicted: The sources say otherwise.
disputed: The sources contradict each other.
not_found: The sources do not say this.
not_silent: The sources do speak of this.
no_sources: There is no source to check this against.
off_topic: It does not answer what was asked, or is about another drug, disease or patient.
no_agreement: "Asked again, the model also answered: {{ others | join('; ') }}."
unchecked: It could not be checked.
not_done: The answer says that something was done, but a call was refused or has failed.
cut_off: The answer breaks off here.

# Notices.
judge_failed: "The answer could not be checked: {{ cause }}"
too_many_claims: "The answer could not be checked: it makes over {{ count }} claims."
empty: The answer is empty.
silence_unchecked: 'The check cannot confirm what the sources leave out: "{{ remark }}"'
several_values: "The patient's record has several values ({{ values | join(', ') }}), and the check accepted any of them."
sources_disagree: Two sources contradict each other, and the answer gives both.

# What stands on the stack in the place of a contradicted conclusion.
withdrawn: The sources contradict my conclusion, so I withdraw it.
