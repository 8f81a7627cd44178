# not saved yet
