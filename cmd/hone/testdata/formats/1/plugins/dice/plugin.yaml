description: Rolls a die.
command: ./run
effect: reads
