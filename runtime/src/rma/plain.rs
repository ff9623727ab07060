//! The short cut that most one-sided operations take: equal runs of one predefined type, which
//! this process can address or which fit in one order. Anything unusual or wrong is left to `Runtime::issue`.

use super::operation::{Local, Target, Verb, swappable};
use super::window::Member;
use crate::datatype::{Basic, Number, bytes_at, copy};
use crate::error::Result;
use crate::handle::Handle;
use crate::op::{Builtin, Kernel, Op};
use crate::pointer::Address;
use crate::remote::{Action, INLINE, Remote, SHARED_MAPPED_RUN};
use crate::state::Runtime;

/// A target that needs no more checks.
struct Plain<'a> {
    member: &'a Member,
    address: usize,
    bytes: usize,
}

impl Plain<'_> {
    /// Has a target that this process cannot address act on the operands.
    #[inline(never)]
    fn ask(
        &self,
        remote: &Remote,
        action: Action,
        operands: &[Address],
        result: Option<Address>,
    ) -> Result<()> {
        let mut operand = [0; INLINE];
        for (from, to) in operands.iter().zip(operand.chunks_exact_mut(self.bytes)) {
            // SAFETY: the operand is a buffer of the caller's, of this length.
            unsafe { copy(from.get() as *const u8, to.as_mut_ptr(), self.bytes) };
        }
        let reply = remote.execute_inline(
            self.member.process,
            action,
            self.address,
            self.bytes,
            operand,
        );
        if let Some(result) = result {
            // SAFETY: so is the result, and the reply is no shorter.
            unsafe { copy(reply.as_ptr(), result.get() as *mut u8, self.bytes) };
        }
        Ok(())
    }
}

impl Runtime {
    #[inline(always)]
    fn plain(&self, target: Target, locals: &[Local]) -> Option<Plain<'_>> {
        let same = |&(address, count, datatype): &Local| {
            address.get() as isize > 0 && count == target.count && datatype == target.datatype
        };
        if self.intercepted || !locals.iter().all(same) {
            return None;
        }
        let window = self.windows.find(target.window)?;
        let member = window.members.get(target.rank as usize)?;
        let size = Basic::dense_size(target.datatype.0 as u32)?;
        let bytes = usize::try_from(target.count).ok()? * size;
        let offset = usize::try_from(target.displacement)
            .ok()?
            .checked_mul(member.unit)?;
        let inside = offset.checked_add(bytes)? <= member.size && bytes > 0;
        let in_reach = bytes <= INLINE / 2 || member.direct && bytes < SHARED_MAPPED_RUN;
        (in_reach && inside && window.admits(member)).then(|| Plain {
            member,
            address: member.base + offset,
            bytes,
        })
    }

    #[inline(always)]
    pub fn put(&mut self, origin: Local, target: Target) -> Result<()> {
        let Some(plain) = self.plain(target, &[origin]) else {
            return self.issue(Verb::Put(origin), target, None);
        };
        if !plain.member.direct {
            return plain.ask(&self.remote, Action::Write, &[origin.0], None);
        }
        // SAFETY: the origin is the caller's buffer, and the target is inside the window.
        unsafe {
            copy(
                origin.0.get() as *const u8,
                plain.address as *mut u8,
                plain.bytes,
            )
        };
        Ok(())
    }

    #[inline(always)]
    pub fn get(&mut self, origin: Local, target: Target) -> Result<()> {
        let Some(plain) = self.plain(target, &[origin]) else {
            return self.issue(Verb::Get(origin), target, None);
        };
        if !plain.member.direct {
            return plain.ask(&self.remote, Action::Read, &[], Some(origin.0));
        }
        // SAFETY: as in `put`.
        unsafe {
            copy(
                plain.address as *const u8,
                origin.0.get() as *mut u8,
                plain.bytes,
            )
        };
        Ok(())
    }

    #[inline(always)]
    fn plain_update(
        &self,
        op: Handle<Op>,
        target: Target,
        locals: &[Local],
        fetch: bool,
    ) -> Option<(Plain<'_>, Kernel, Action)> {
        let op = Builtin::from_handle(op).filter(|&op| fetch || op != Builtin::NoOp)?;
        let basic = Basic::from_handle(target.datatype.0 as u32)?;
        let kernel = Kernel::find(op, basic)?;
        Some((
            self.plain(target, locals)?,
            kernel,
            Action::Update { op, basic, fetch },
        ))
    }

    /// Adds to one mapped integer, which is what counters and locks do, and gives what it held.
    /// `None` if the operation is anything else.
    #[inline(always)]
    fn count(
        &self,
        op: Handle<Op>,
        target: Target,
        origin: Local,
        result: Option<Local>,
    ) -> Option<()> {
        #[inline(always)]
        unsafe fn add<T: Copy>(from: Local, to: usize, old: Option<Local>, sum: fn(T, T) -> T) {
            // SAFETY: the caller's promise, that all three hold a `T`.
            unsafe {
                let (operand, to) = ((from.0.get() as *const T).read_unaligned(), to as *mut T);
                let held = to.read_unaligned();
                to.write_unaligned(sum(held, operand));
                if let Some(old) = old {
                    (old.0.get() as *mut T).write_unaligned(held);
                }
            }
        }

        let number = Basic::from_handle(target.datatype.0 as u32)?
            .describe()
            .number;
        let is_integer = matches!(number, Number::Signed | Number::Unsigned);
        if Builtin::from_handle(op) != Some(Builtin::Sum) || target.count != 1 || !is_integer {
            return None;
        }
        let plain = self.plain(target, &[origin, result.unwrap_or(origin)])?;
        if !plain.member.direct || !matches!(plain.bytes, 4 | 8) {
            return None;
        }
        let _guard = self.remote.lock(plain.member.process);
        // SAFETY: as in `put`.
        unsafe {
            match plain.bytes {
                4 => add(origin, plain.address, result, u32::wrapping_add),
                _ => add(origin, plain.address, result, u64::wrapping_add),
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn accumulate(&mut self, origin: Local, target: Target, op: Handle<Op>) -> Result<()> {
        if self.count(op, target, origin, None).is_some() {
            return Ok(());
        }
        let Some((plain, kernel, action)) = self.plain_update(op, target, &[origin], false) else {
            let result = None;
            return self.issue(Verb::Accumulate { origin, result, op }, target, None);
        };
        if !plain.member.direct {
            return plain.ask(&self.remote, action, &[origin.0], None);
        }
        let _guard = self.remote.lock(plain.member.process);
        // SAFETY: as in `put`.
        unsafe {
            kernel.apply(
                bytes_at(origin.0.get(), plain.bytes),
                bytes_at(plain.address, plain.bytes),
            )
        };
        Ok(())
    }

    #[inline(always)]
    pub fn fetch_and_op(
        &mut self,
        origin: Address,
        result: Address,
        target: Target,
        op: Handle<Op>,
    ) -> Result<()> {
        const WIDEST: usize = 32;
        let [source, sink] = [origin, result].map(|address| (address, 1, target.datatype));
        if self.count(op, target, source, Some(sink)).is_some() {
            return Ok(());
        }
        let ignores_origin = Builtin::from_handle(op) == Some(Builtin::NoOp);
        let locals = [if ignores_origin { sink } else { source }, sink];
        let Some((plain, kernel, action)) = self.plain_update(op, target, &locals, true) else {
            let is_predefined = Basic::from_handle(target.datatype.0 as u32).is_some();
            self.datatypes.get(target.datatype)?;
            ensure!(
                is_predefined,
                ACCUMULATE_TYPE,
                "the datatype must be a predefined one"
            );
            return self.issue(
                Verb::Accumulate {
                    origin: source,
                    result: Some(sink),
                    op,
                },
                target,
                None,
            );
        };
        if !plain.member.direct {
            return plain.ask(&self.remote, action, &[locals[0].0], Some(result));
        }
        let mut old = [0u8; WIDEST];
        let _guard = self.remote.lock(plain.member.process);
        // SAFETY: as in `put`, and no predefined type is wider than `old`.
        unsafe {
            copy(plain.address as *const u8, old.as_mut_ptr(), plain.bytes);
            kernel.apply(
                bytes_at(locals[0].0.get(), plain.bytes),
                bytes_at(plain.address, plain.bytes),
            );
            copy(old.as_ptr(), result.get() as *mut u8, plain.bytes);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn compare_and_swap(&mut self, addresses: [Address; 3], target: Target) -> Result<()> {
        let [origin, compare, result] = addresses;
        let locals = addresses.map(|address| (address, 1, target.datatype));
        let Some((basic, plain)) = swappable(target.datatype)
            .and_then(|basic| Some((basic, self.plain(target, &locals)?)))
        else {
            return self.issue(
                Verb::CompareSwap {
                    origin,
                    compare,
                    result,
                },
                target,
                None,
            );
        };
        if !plain.member.direct {
            return plain.ask(
                &self.remote,
                Action::CompareSwap { basic },
                &[origin, compare],
                Some(result),
            );
        }
        let (mut old, mut expected) = (0u64, 0u64);
        let _guard = self.remote.lock(plain.member.process);
        // SAFETY: as in `put`, and no type that can be swapped is wider than a `u64`.
        unsafe {
            copy(
                plain.address as *const u8,
                (&raw mut old).cast(),
                plain.bytes,
            );
            copy(
                compare.get() as *const u8,
                (&raw mut expected).cast(),
                plain.bytes,
            );
            if old == expected {
                copy(
                    origin.get() as *const u8,
                    plain.address as *mut u8,
                    plain.bytes,
                );
            }
            copy(
                (&raw const old).cast(),
                result.get() as *mut u8,
                plain.bytes,
            );
        }
        Ok(())
    }
}
