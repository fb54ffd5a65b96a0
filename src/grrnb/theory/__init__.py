"""The mathematics, on arrays alone: no files, data frames or plots."""
