/* The memory of two cores. A store waits in its core's buffer, where only that core sees it, for any length of time.
   -DWITHOUT=n takes out fence n. */

#ifndef WITHOUT
#define WITHOUT 0
#endif

byte memory[VARIABLES];
byte latest[2 * VARIABLES];
byte buffered[2 * VARIABLES];
chan buffer[2] = [4] of { byte, byte };

#define load(variable) (buffered[me * VARIABLES + variable] > 0 -> latest[me * VARIABLES + variable] : memory[variable])
#define drained (len(buffer[me]) == 0)

inline store(variable, value) {
    atomic {
        buffer[me] ! variable, value;
        latest[me * VARIABLES + variable] = value;
        buffered[me * VARIABLES + variable]++
    }
}

inline fence(number) { number == WITHOUT || drained }

inline exchange(variable, value, old) { atomic { drained -> old = memory[variable]; memory[variable] = value } }

proctype Buffer(byte me) {
    byte variable, value;
end:
    do
    :: atomic {
        buffer[me] ? variable, value;
        memory[variable] = value;
        buffered[me * VARIABLES + variable]--;
        variable = 0;
        value = 0
    }
    od
}
