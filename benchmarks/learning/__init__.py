"""Does pretraining teach a chat model new facts, and does the agent's protocol survive it?"""
