-- For wrk: pipelines as many requests as the argument says, and ends with one line of figures.

function init(arguments)
    local batch = string.rep(wrk.format(), tonumber(arguments[1]))
    request = function() return batch end
end

-- wrk's own percentiles are zero under pipelining.
local function p99(latency)
    local total, seen = 0, 0
    for i = 1, #latency do total = total + select(2, latency(i)) end
    for i = 1, #latency do
        local value, count = latency(i)
        seen = seen + count
        if seen >= 0.99 * total then return value end
    end
    return 0
end

function done(summary, latency)
    local errors = 0
    for _, count in pairs(summary.errors) do errors = errors + count end
    print(summary.requests, summary.duration, p99(latency), errors)
end
