"""Load the service: what does an answer cost its process, and is any lost or mixed up?"""
