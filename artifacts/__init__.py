"""What sessions leave behind: outcomes, tasks, the wiki, search, exports and deliveries."""
