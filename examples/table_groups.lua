-- Summarises a column of a table by category, and marks the latest fifth of each category's rows for testing.
-- usage: lua5.4 table_groups.lua table.csv date_column category_column value_column [marked.csv]
-- Gaps in the values are left out of the statistics. Rows without a date count as the latest.
local kerf = require "kerf"

assert(arg[4], "usage: table_groups.lua table.csv date_column category_column value_column [marked.csv]")
local columns, details = kerf.load(arg[1], { named = true, text = { arg[3] } })
local dates, values = columns[arg[2]], columns[arg[4]]
assert(kerf.type(dates) and kerf.type(values), "the table needs a column of dates and one of numbers, by those names")
local groups, names = kerf.codes(columns[arg[3]])

-- Sorting is stable, so the rows of each category stay in order of date.
local by_date = dates:argsort()
local rows = by_date:take(groups:take(by_date):argsort())
local is_test = kerf.zeros({ #rows }, "bool")

print "category\trows\tgaps\tmean\tq25\tmedian\tq75"
for group, members in ipairs(rows:split(groups:bincount(#names):totable())) do
  local sample, options = values:take(members), { skipnan = true }
  local q = sample:quantile({ 0.25, 0.5, 0.75 }, 1, options)
  local name = names[group]:gsub("%c", " ")
  print(name, #sample, sample:isnan():sum(), sample:mean(nil, options), q[1], q[2], q[3])
  is_test:put(members:partition({ 0.8, 0.2 })[2], true)
end

if arg[5] and details then
  table.insert(columns, is_test)
  table.insert(details.columns, "test")
  kerf.save(arg[5], columns, details)
end
