"""The channel `outgoing`: what a side sends out, and the stand-ins that receive it."""
