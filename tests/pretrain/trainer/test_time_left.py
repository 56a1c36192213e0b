from pretrain.trainer.time_left import TimeLeft


def test_the_check_after_the_last_step_is_counted_from_the_first_step_on():
    left = TimeLeft()
    left.count_check(60)
    left.start_step(now=100)
    assert left.seconds(now=110, steps=3, checks=1) == 3 * 10 + 60


def test_a_check_between_steps_does_not_make_the_steps_look_slower():
    left = TimeLeft()
    left.count_check(60)
    left.start_step(now=100)
    left.count_check(50)
    left.start_step(now=160)
    assert left.seconds(now=170, steps=2, checks=2) == 2 * 10 + 2 * 50


def test_a_resumed_run_counts_only_its_steps_until_it_has_timed_a_check():
    left = TimeLeft()
    left.start_step(now=100)
    assert left.seconds(now=110, steps=3, checks=1) == 3 * 10
