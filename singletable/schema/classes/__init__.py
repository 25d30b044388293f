"""Takes the attributes of an entity from a class. It imports none of the libraries whose classes it reads."""
