"""From a difference to what its reader needs: a diff, a hint and a cause. None of it decides a status."""
