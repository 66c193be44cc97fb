"""Every request that Python makes of the jar, and every reply.

tools/generate_scala.py turns each module into case classes, and into a trait with one method for
each call, so the Scala compiler checks the same names and types that mypy does.
"""
