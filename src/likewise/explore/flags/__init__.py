"""Trying each flag that help lists, alone and in pairs, on inputs that break ports."""
