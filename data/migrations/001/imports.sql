-- A hash for each thing that `hone import` has taken, so that what the owner removes does not come back.
CREATE TABLE imported (key INTEGER PRIMARY KEY);
