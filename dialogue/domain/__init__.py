"""What a domain is: slots, the catalogue and its queries, and the files that they come from."""
