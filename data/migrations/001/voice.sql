-- The tasks of a spoken conversation, each with the session in which it is carried out. A row outlasts its task.
CREATE TABLE spoken_tasks (session TEXT NOT NULL, task INTEGER NOT NULL, work TEXT NOT NULL, PRIMARY KEY (session, task)) WITHOUT ROWID;
