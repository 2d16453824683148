-- Sends the requests of a file in turn, and counts the responses that lack an expected text.
-- Usage: wrk -s replay.lua URL -- FILE TEXT. A NUL ends each request in FILE.
local requests, sent, expected = {}, 0, nil
local threads = {}
wrong = 0

function setup(thread)
  threads[#threads + 1] = thread
end

function init(args)
  for request in io.open(args[1], "rb"):read("*a"):gmatch("%Z+") do
    requests[#requests + 1] = request
  end
  expected = args[2]
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function response(status, headers, body)
  if status ~= 200 or not body:find(expected, 1, true) then
    wrong = wrong + 1
  end
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do
    failed = failed + thread:get("wrong")
  end
  print(summary.requests .. " " .. summary.duration .. " " .. failed)
end
