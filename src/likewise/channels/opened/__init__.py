"""Opening a side's outputs as the case asks, and the `opened` channel, which holds what its streams opened into."""
