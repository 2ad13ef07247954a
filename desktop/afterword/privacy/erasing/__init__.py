"""What is erased, and the one purge that erases it: from the database, its files, our backups and the mirror."""
