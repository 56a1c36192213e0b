"""What distillation gains, for a target that was pretrained further on medical text."""
