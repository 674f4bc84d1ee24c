"""Sample a damped spring for ten seconds: spring.py SAMPLES DAMPING"""

import sys

import numpy as np

samples, damping = int(sys.argv[1]), float(sys.argv[2])
time = np.linspace(0, 10, samples)
position = np.exp(-damping * time) * np.cos(3 * time)

for name, measure in (("mean", np.mean), ("deviation", np.std), ("median", np.median)):
    print(f"{name:<10} {measure(position):.16e} m")
np.savetxt("motion.tsv", np.column_stack([time, position]), delimiter="\t", header="time\tposition", comments="")
np.save("spectrum.npy", np.abs(np.fft.rfft(position)))
