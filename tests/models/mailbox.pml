/* Two shards' mailboxes, after shard/src, with rings of one slot. Shard 0 sends two messages and shard 1
   answers the first. No message may be left when both sleep. With -DSTOP both are stopping: both must exit, and not
   while a message is left.

   The fences: 1 is Mailbox::flush, 2 InboundRings::dropIdleRings, 3 Waker::announceSleep. 4 is Outbox::allTaken,
   which only a third shard needs.

   It leaves out batches, the sweep of an awake shard, and a quiet shard that sends. An exchange drains the buffer, as on
   x86-64, so it cannot show the need for the fences that follow one, in Doorbell and Quiescence. */

/* Each is two variables: that of the ring into shard 0, or of shard 0 itself, and then shard 1's. */
#define TAIL 0
#define HEAD 2
#define IS_POLLED 4
#define SENDER_WAITS 6
#define PENDING 8
#define ASLEEP 10
#define VARIABLES 12

#include "store_buffers.pml"

#define peer (1 - me)
#define hasMessage (load(TAIL + me) != load(HEAD + me))
#define hasRoom (load(TAIL + peer) == load(HEAD + peer))

bool eventFd[2];
byte activeShards = 2;
byte taken, exited;

inline wake() {
    if
    :: load(ASLEEP + peer) -> exchange(ASLEEP + peer, 0, old); atomic { eventFd[peer] = eventFd[peer] || old; old = 0 }
    :: else
    fi
}

inline notifyDoorbell() {
    if
    :: !load(IS_POLLED + peer) ->
        exchange(IS_POLLED + peer, 1, old);
        if
        :: !old -> exchange(PENDING + peer, 1, old); wake()
        :: else -> old = 0
        fi
    :: else
    fi
}

inline wakeWaitingSender() { if :: load(SENDER_WAITS + me) -> wake() :: else fi }

inline flush() {
    if
    :: unflushed || hasFreedSlots ->
        fence(1);
        if :: unflushed -> unflushed = false; notifyDoorbell() :: else fi;
        if :: hasFreedSlots -> hasFreedSlots = false; wakeWaitingSender() :: else fi
    :: else
    fi
}

inline allTaken(answer) {
    if
    :: hasRoom -> answer = true
    :: else -> store(SENDER_WAITS + peer, 1); fence(4); answer = hasRoom
    fi
}

proctype Shard(byte me; byte toSend) {
    byte sent, received;
    bool old, polling, unflushed, hasFreedSlots, congested, isQuiet, waitsForOthers, stopCanAdvance;

turn:
#ifdef STOP
    if /* Mailbox::everyShardIsQuiet, and StopDetector's */
    :: toSend == 0 ->
        flush();
        waitsForOthers = true;
        if
        :: !isQuiet ->
            allTaken(isQuiet);
            if
            :: isQuiet ->
                atomic { drained -> activeShards--; old = activeShards == 0 };
                if :: old -> old = 0; wake() :: else fi
            :: else
            fi
        :: else
        fi;
        if :: isQuiet && activeShards == 0 -> assert(taken == 3); goto done :: else fi
    :: else
    fi;
#endif

    flush(); /* Mailbox::poll */
    if :: load(PENDING + me) -> exchange(PENDING + me, 0, old); old = 0; polling = true :: else fi;
    if
    :: toSend > 0 && hasRoom ->
        atomic { toSend--; sent++; unflushed = true };
        store(TAIL + peer, sent);
        notifyDoorbell();
        if :: congested && toSend == 0 -> congested = false; store(SENDER_WAITS + peer, 0) :: else fi;
        goto turn
    :: toSend > 0 && !hasRoom && !congested -> congested = true; store(SENDER_WAITS + peer, 1); goto turn
    :: else
    fi;
    if
    :: polling && hasMessage ->
        if :: isQuiet -> atomic { drained -> assert(activeShards != 0); activeShards++; isQuiet = false } :: else fi;
        atomic { received++; taken++; hasFreedSlots = true; toSend = toSend + (me == 1 && received == 1) };
        store(HEAD + me, received);
        wakeWaitingSender();
        goto turn
    :: else
    fi;

    flush(); /* Mailbox::prepareToSleep */
    if
    :: polling ->
        store(IS_POLLED + me, 0);
        fence(2);
        if
        :: hasMessage -> exchange(IS_POLLED + me, 1, old); atomic { polling = !old; old = 0 }
        :: else -> polling = false
        fi
    :: else
    fi;
    store(ASLEEP + me, 1);
    fence(3);
    if
    :: waitsForOthers && isQuiet -> stopCanAdvance = activeShards == 0
    :: waitsForOthers && !isQuiet -> allTaken(stopCanAdvance)
    :: else
    fi;
    if
    :: polling || stopCanAdvance || load(PENDING + me)
    :: else ->
        if
        :: congested && hasRoom
        :: else ->
end_asleep: atomic { eventFd[me] -> eventFd[me] = false }
        fi
    fi;
    atomic { waitsForOthers = false; stopCanAdvance = false };
    store(ASLEEP + me, 0);
    goto turn;

done:
    exited++
}

init {
    atomic { run Buffer(0); run Buffer(1); run Shard(0, 2); run Shard(1, 0) };
    timeout; /* nothing can move any more */
    assert(taken == 3);
#ifdef STOP
    assert(exited == 2)
#endif
}
