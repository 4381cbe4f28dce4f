-- For wrk: pipelines as many requests as the argument says, and ends with one line of figures.

function init(arguments)
    local batch = string.rep(wrk.format(), tonumber(arguments[1]))
    request = function() return batch end
end

function done(summary, latency)
    local errors = 0
    for _, count in pairs(summary.errors) do errors = errors + count end
    print(summary.requests, summary.duration, latency:percentile(99), errors)
end
