"""The experiment `temporal`: telling the target of each next event, by DyGLib's protocol."""
