//! The hosts that a job may use, and how many ranks each gets.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, ToSocketAddrs, UdpSocket};
use std::num::NonZeroU32;
use std::str::FromStr;

use super::files::read_small_file;
use crate::model::{Failure, Result, Unavailable};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    pub name: String,
    /// The most ranks that it takes.
    pub slots: Option<NonZeroU32>,
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (name, slots) = text
            .split_once(':')
            .map_or((text, None), |(name, slots)| (name, Some(slots)));
        // The name goes on a remote shell's command line, by way of the launcher.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if name.is_empty() || name.starts_with('-') || !name.chars().all(is_plain) {
            return Err(format!("`{text}` is not a host; write NAME or NAME:SLOTS"));
        }
        Ok(Self {
            name: name.into(),
            slots: slots.map(parse_slots).transpose()?,
        })
    }
}

fn parse_slots(text: &str) -> Result<NonZeroU32, String> {
    text.parse()
        .map_err(|_| format!("slots must be a whole number above 0, not `{text}`"))
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.slots
            .iter()
            .try_for_each(|slots| write!(f, ":{slots}"))
    }
}

#[derive(Clone, Debug)]
pub struct Hostfile(pub Vec<Host>);

impl Hostfile {
    /// Takes Hydra's `NAME:SLOTS` and Open MPI's `NAME slots=SLOTS`.
    pub fn read(path: &str) -> Result<Self, String> {
        let text = read_small_file(path.as_ref()).map_err(|cause| format!("{path}: {cause}"))?;
        Self::parse(&encoding_rs::UTF_8.decode(&text).0).map_err(|cause| format!("{path}:{cause}"))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut hosts = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let line = line.split('#').next().unwrap_or_default();
            let host = parse_line(line).map_err(|cause| format!("{number}: {cause}"))?;
            hosts.extend(host);
        }
        if hosts.is_empty() {
            return Err("1: the file names no host".into());
        }
        Ok(Self(hosts))
    }
}

fn parse_line(line: &str) -> Result<Option<Host>, String> {
    let line = line.replace('=', " = ");
    let words: Vec<&str> = line.split_whitespace().collect();
    let Some((first, settings)) = words.split_first() else {
        return Ok(None);
    };
    let mut host: Host = first.parse()?;
    for setting in settings.chunks(3) {
        match setting {
            ["slots", "=", slots] => host.slots = Some(parse_slots(slots)?),
            ["max_slots" | "max-slots", "=", slots] => {
                host.slots = host.slots.or(Some(parse_slots(slots)?));
            }
            _ => {
                return Err(format!(
                    "`{}` is not understood; write NAME slots=N",
                    setting[0]
                ));
            }
        }
    }
    Ok(Some(host))
}

/// Each host once. One that is named again gains a slot each time, as in a batch system's list.
pub fn merged(named: &[Host]) -> Vec<Host> {
    let mut hosts: indexmap::IndexMap<&str, Host> = indexmap::IndexMap::new();
    for host in named {
        let count = |host: &Host| host.slots.unwrap_or(NonZeroU32::MIN);
        hosts
            .entry(&host.name)
            .and_modify(|known| known.slots = Some(count(known).saturating_add(count(host).get())))
            .or_insert_with(|| host.clone());
    }
    hosts.into_values().collect()
}

/// How many ranks each of the first hosts gets; ranks are numbered in that order.
///
/// Without `per_host` they are spread as evenly as the slots allow, so that a job of two ranks does
/// cross the network.
pub fn place(hosts: &[Host], ranks: u32, per_host: Option<NonZeroU32>) -> Result<Vec<u32>> {
    let room = |host: &Host| {
        let limits = host.slots.into_iter().chain(per_host);
        limits.min().map_or(ranks, NonZeroU32::get).min(ranks)
    };
    let slots: u64 = hosts.iter().map(|host| u64::from(room(host))).sum();
    if slots < ranks.into() {
        return Err(Unavailable::Slots { ranks, slots }.into());
    }
    let mut counts = vec![0; hosts.len()];
    let mut left = ranks;
    while left > 0 {
        for (host, count) in hosts.iter().zip(&mut counts) {
            let share = per_host.map_or(1, NonZeroU32::get);
            let taken = share.min(room(host) - *count).min(left);
            *count += taken;
            left -= taken;
        }
    }
    counts.retain(|count| *count > 0);
    Ok(counts)
}

/// The address from which this host reaches the others, and so at which they can answer.
pub fn own_address(hosts: &[&str]) -> Result<IpAddr> {
    let route_to = |host: &str| {
        let mut addresses: Vec<_> = (host, 9).to_socket_addrs().ok()?.collect();
        addresses.sort_by_key(std::net::SocketAddr::is_ipv6);
        addresses.into_iter().find_map(|address| {
            let any: IpAddr = match address.ip() {
                IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
                IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
            };
            // Connecting a datagram socket consults the routes, and sends nothing.
            let socket = UdpSocket::bind((any, 0)).ok()?;
            socket.connect(address).ok()?;
            Some(socket.local_addr().ok()?.ip())
        })
    };
    let mut found = Ok(Ipv4Addr::LOCALHOST.into());
    for host in hosts {
        match route_to(host) {
            Some(address) if !address.is_loopback() => return Ok(address),
            Some(_) => {}
            None => found = Err(Failure::NoRoute((*host).into()).into()),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn hosts(text: &str) -> Vec<Host> {
        text.split(',').map(|host| host.parse().unwrap()).collect()
    }

    #[test]
    fn a_hostfile_may_be_in_any_usual_style() {
        let text =
            "# rack 1\r\na slots=2 max_slots=8\r\n\r\nb:3 # new\r\nc\r\nc\r\n d slots = 4\r\ne";
        let read = merged(&Hostfile::parse(text).unwrap().0);
        assert_eq!(read, hosts("a:2,b:3,c:2,d:4,e"));
    }

    #[test]
    fn a_bad_line_is_named() {
        for (text, wanted) in [
            ("a\nb slot=2", "2: `slot` is not understood"),
            ("a:0", "1: slots must be"),
            ("-v", "1: `-v` is not a host"),
            ("# nothing", "names no host"),
        ] {
            let message = Hostfile::parse(text).unwrap_err();
            assert!(message.contains(wanted), "{message}");
        }
    }

    #[test]
    fn ranks_are_spread_unless_told_how_many_a_host() {
        for (list, ranks, per_host, wanted) in [
            ("a,b,c", 2, 0, vec![1, 1]),
            ("a,b", 5, 0, vec![3, 2]),
            ("a:1,b:8", 4, 0, vec![1, 3]),
            ("a,b,c", 3, 2, vec![2, 1]),
        ] {
            let placed = place(&hosts(list), ranks, NonZeroU32::new(per_host));
            assert_eq!(placed.unwrap(), wanted);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_rank_is_placed_within_the_limits(slots in prop::collection::vec(0..5u32, 1..5), ranks in 1..16u32, per_host in 0..4u32) {
            let hosts: Vec<Host> = slots.iter().map(|slots| Host { name: "a".into(), slots: NonZeroU32::new(*slots) }).collect();
            let limit = |slots: u32| [slots, per_host, ranks].into_iter().filter(|most| *most > 0).min().unwrap();
            match place(&hosts, ranks, NonZeroU32::new(per_host)) {
                Ok(counts) => {
                    prop_assert_eq!(counts.iter().sum::<u32>(), ranks);
                    prop_assert!(counts.iter().zip(&slots).all(|(count, slots)| *count <= limit(*slots)));
                }
                Err(_) => prop_assert!(slots.iter().map(|slots| limit(*slots)).sum::<u32>() < ranks),
            }
        }

        #[test]
        fn any_text_is_read_or_refused_by_line(text in "([a:=# 0-9é-]|slots|\r?\n){0,20}") {
            if let Err(message) = Hostfile::parse(&text) {
                prop_assert!(message.starts_with(|c: char| c.is_ascii_digit()));
            }
        }
    }
}
